/** Values that outlive a reload, apart for each person who uses the browser. */

/** @template T */
export class Kept {
  #key;
  /** @type {T} */
  #value;

  /**
   * @param {{id: string}} person
   * @param {string} name
   * @param {T} initial
   */
  constructor(person, name, initial) {
    this.#key = `flagfall.${name}.${person.id}`;
    this.#value = JSON.parse(localStorage.getItem(this.#key) ?? "null") ?? initial;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    this.#value = value;
    localStorage.setItem(this.#key, JSON.stringify(value));
  }
}
