/**
 * Something that the record calls for and the app works out. It is known by what was asked,
 * so a late reply can never stand under a newer record.
 * @template Value
 */
export class Wanted {
  /** @type {string | null} */
  key = null;
  /** @type {{key: string, value: Value} | null} The last to arrive, which may be for an earlier record. */
  last = null;
  /** @type {Error | null} */
  error = null;
  /** @type {AbortController | null} */
  request = null;

  /**
   * @param {(asked: any, signal: AbortSignal) => Promise<Value>} fetch
   * @param {() => void} settled
   */
  constructor(fetch, settled) {
    this.fetch = fetch;
    this.settled = settled;
  }

  /** Gives up whatever else was wanted. With nothing `asked`, it wants nothing. */
  async want(asked) {
    const key = asked ? JSON.stringify(asked) : null;
    if (key === this.key) return;
    this.request?.abort();
    Object.assign(this, { key, error: null, request: null });
    if (key === null || key === this.last?.key) return;
    const request = new AbortController();
    this.request = request;
    const outcome = await this.fetch(asked, request.signal).then(
      (value) => ({ last: { key, value } }),
      (error) => ({ error }),
    );
    if (request.signal.aborted) return;
    Object.assign(this, outcome, { request: null });
    this.settled();
  }

  get pending() {
    return this.request !== null;
  }

  /** @returns {Value | null} */
  for(asked) {
    return this.last && this.last.key === JSON.stringify(asked) ? this.last.value : null;
  }
}
