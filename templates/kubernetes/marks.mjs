const CODE_DIGITS = 3;
/** Bytes that only look like the start of a mark may be the end of an answer that someone waits for. */
const HOLD_MS = 200;

/** Reads one stream up to the mark that inside.sh prints: the byte 0xF5, the token and an exit code. */
export class MarkReader {
  #mark;
  #onData;
  #held = Buffer.alloc(0);
  /** How many of the held bytes were passed on all the same. */
  #passed = 0;
  #timer;

  constructor(token, onData) {
    this.#mark = Buffer.from(`\xf5${token}`, 'latin1');
    this.#onData = onData;
  }

  /** Once the mark is in, returns its code, what follows it, and whether none of it was passed on as data. */
  read(chunk) {
    clearTimeout(this.#timer);
    const bytes = this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk;
    const found = bytes.indexOf(this.#mark);
    const start = found >= 0 ? found : this.#startOfPart(bytes);
    if (start > this.#passed) this.#onData(bytes.subarray(this.#passed, start));
    this.#passed = Math.max(0, this.#passed - start);
    this.#held = bytes.subarray(start);
    const end = this.#mark.length + CODE_DIGITS;
    if (found < 0 || this.#held.length < end) return undefined;
    const code = Number(this.#held.toString('latin1', this.#mark.length, end));
    return { code, rest: this.#held.subarray(end), intact: this.#passed === 0 };
  }

  /** Call it while the stream flows: what is held is passed on unless more comes soon. */
  releaseSoon() {
    clearTimeout(this.#timer);
    if (this.#held.length === this.#passed || this.#held.length >= this.#mark.length) return;
    const held = this.#held;
    // After a busy spell, timers run before the input that is waiting is read.
    this.#timer = setTimeout(() => setImmediate(() => held === this.#held && this.release()), HOLD_MS);
  }

  release() {
    if (this.#held.length > this.#passed) this.#onData(this.#held.subarray(this.#passed));
    this.#passed = this.#held.length;
  }

  #startOfPart(bytes) {
    const start = bytes.lastIndexOf(this.#mark[0]);
    const isPart = start >= 0 && bytes.subarray(start).equals(this.#mark.subarray(0, bytes.length - start));
    return isPart ? start : bytes.length;
  }
}
