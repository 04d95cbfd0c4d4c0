// One email when an order goes from paid to shipped, however many copies of this program run.
//   MAIL_URL=https://mail.example/send node shipped-email.js
import { listen, readConfig, UnrecoverableError } from "kova-feed/listener";

const listener = await listen({
  config: readConfig(),
  group: "shipped-email",
  when: { ns: "shop.orders", changed: { status: { from: "paid", to: "shipped" } } },
  attempts: 10,
  async onChange({ key, after, idempotencyKey }, { signal }) {
    const reply = await fetch(process.env.MAIL_URL ?? "", {
      method: "POST",
      // After a crash a change can come again. The key lets the mail service send it once all the same.
      headers: { "content-type": "application/json", "idempotency-key": idempotencyKey },
      body: JSON.stringify({ to: after?.email, subject: `Order ${key} is on its way` }),
      signal,
    });
    if (reply.status === 422) throw new UnrecoverableError("The address was refused.");
    if (!reply.ok) throw new Error(`The mail service answered ${reply.status}.`);
  },
});
console.log("listening");
process.once("SIGTERM", () => listener.stop());
await listener.done;
