export class MemoryLog {
  messages = [];
  next = 0;
  /** Messages that Iggy counts and does not serve. */
  hidden = 0;
  durable = true;
  servesUnflushed = false;
  #stamp = 100;

  /** "r1" is the first message of a relay, "h1" and "hb1" are two hooks', and "x1" has no header. */
  send(...names) {
    for (const name of names) {
      const [, origin, lsn] = /^(\D+)(\d+)$/.exec(name);
      const record = { op: "insert", ns: "db.c", id: name, before: {}, after: {}, lsn: Number(lsn) };
      const header = origin === "x" ? undefined : `1 ${origin}0 0 ${lsn} 0 0`;
      this.messages.push({
        offset: this.next++,
        stamp: ++this.#stamp,
        payload: Buffer.from(JSON.stringify(record)),
        header,
      });
    }
    return this;
  }

  trimBefore(offset) {
    this.messages = this.messages.filter((message) => message.offset >= offset);
    return this;
  }

  loseFrom(offset) {
    this.messages = this.messages.filter((message) => message.offset < offset);
    this.next = offset;
    return this;
  }

  with(facts) {
    return Object.assign(this, facts);
  }

  poll = async ({ offset = 0, stamp = 0 }, count) =>
    this.messages.filter((message) => message.offset >= offset && message.stamp >= stamp).slice(0, count);
  last = async () => this.messages.at(-1);
  describe = async () => ({
    currentOffset: Math.max(0, this.next - 1),
    messages: this.messages.length + this.hidden,
    durable: this.durable,
  });
}
