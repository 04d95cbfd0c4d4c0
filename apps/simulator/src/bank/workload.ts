import type { Step, Stored } from "../servers/oplog.ts";
import { type Command, Workload } from "../workload.ts";

export const OPENING_BALANCE = 100;

/** Accounts with ids of two types, and transactions that only move money between them. */
export class BankWorkload extends Workload {
  /** The first transaction, and the only one that brings money in. */
  opening(accounts: number): Command {
    const ids = Array.from({ length: accounts }, (_, index) => (index % 2 ? `a${index}` : String(index)));
    return {
      steps: ids.map((id) => ({ id, after: { _id: id, n: 0, balance: OPENING_BALANCE } })),
      inTransaction: true,
    };
  }

  override nextCommand(): Command {
    const { dice } = this.scheduler;
    const n = ++this.number;
    const accounts = [...this.oplog.documents.values()].filter(({ balance }) => balance !== undefined);
    const [payer, ...payees] = new Set(Array.from({ length: dice.whole(2, 7) }, () => dice.pick(accounts)));
    if (!payer) return { steps: [], inTransaction: true };
    if (payees.length === 0 || dice.chance(0.2))
      payees.push({ _id: dice.chance(0.5) ? `a${n}n` : String(10_000 + n), n, balance: 0 });
    const plus = ({ _id, balance = 0 }: Stored, amount: number): Step => ({
      id: _id,
      after: { _id, n, balance: balance + amount, ...(dice.chance(0.01) && { padding: this.padding }) },
    });
    const closes = accounts.length > 10 && dice.chance(0.15);
    const amounts = payees.map((_, index) => (!closes ? dice.whole(1, 20) : index === 0 ? (payer.balance ?? 0) : 0));
    const paid = closes ? { id: payer._id } : plus(payer, -amounts.reduce((sum, amount) => sum + amount));
    return {
      steps: [paid, ...payees.map((payee, index) => plus(payee, amounts[index] as number))],
      inTransaction: true,
    };
  }
}
