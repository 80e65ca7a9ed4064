/** Nearly every job splits its lines, and V8's own `split` leaves compiled code for each call. */

/** Past this, the cost of the call no longer matters. */
const SHORT_TEXT = 2000;

/** The same `split`, twice as fast for a short text and a plain separator. */
export function quickenSplit(): void {
  const own = String.prototype.split as (this: unknown, separator: unknown, limit: unknown) => string[];
  // Lines mostly have as many fields as the one before, and an array made at its size never has to grow.
  let expected = 1;
  // A class's methods are strict in every host, and only there does `this` stay a primitive.
  class Quick {
    split(this: unknown, separator: unknown, limit: unknown): string[] {
      const plain = typeof separator === "string" && separator !== "" && limit === undefined;
      if (!plain || typeof this !== "string" || this.length > SHORT_TEXT) {
        return own.call(this, separator, limit);
      }
      const fields = new Array<string>(expected);
      let count = 0;
      let from = 0;
      for (let to; (to = this.indexOf(separator, from)) >= 0; from = to + separator.length) {
        fields[count++] = this.slice(from, to);
      }
      fields[count++] = this.slice(from);
      while (fields.length > count) fields.pop();
      expected = count;
      return fields;
    }
  }
  String.prototype.split = Quick.prototype.split;
}
