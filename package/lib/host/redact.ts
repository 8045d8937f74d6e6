const MASK = '[REDACTED]';
/** Masking anything shorter would shred ordinary output, and give the value away by its context. */
const MIN_SECRET_LENGTH = 4;
const MIN_LINE_LENGTH = 8;
const WELL_KNOWN_SECRETS = [
  /\bsk-ant-[\w-]{8,}/g,
  /\b(?:gh[psoru]_|github_pat_)\w{16,}/g,
  /(?<=\bBearer )[\w.~+/=-]{8,}/g,
  /(?<=:\/\/[^\s/:@]{0,256}:)[^\s/]+(?=@)/g,
];

const masks = new Map<string, string>();

/** Masks `value` in everything that this process prints from now on. */
export function registerSecret(value: string, mask = MASK): void {
  if (value.length >= MIN_SECRET_LENGTH && !masks.has(value)) masks.set(value, mask);
  // Output is masked line by line, where a secret of several lines, such as a private key, is never whole.
  for (const line of value.split(/[\r\n]/).map((each) => each.trim()))
    if (line.length >= MIN_LINE_LENGTH && !masks.has(line)) masks.set(line, mask);
}

/** Every spelling under which a program may print the credentials of `url`. */
export function credentialSpellings(url: string): string[] {
  const userInfo = /^(?:[a-z][a-z0-9+.-]*:\/\/)?(.+)@[^@]*$/is.exec(url)?.[1];
  if (!userInfo) return [];
  const secret = userInfo.slice(userInfo.indexOf(':') + 1);
  const plain = percentDecode(secret);
  const encoded = encodeURIComponent(plain);
  const parsed = URL.canParse(url) ? new URL(url).password : '';
  const basicAuth = Buffer.from(percentDecode(userInfo)).toString('base64');
  const lowerEscapes = encoded.replace(/%../g, (escape) => escape.toLowerCase());
  return [...new Set([userInfo, secret, plain, encoded, lowerEscapes, parsed, basicAuth])].filter(Boolean);
}

function percentDecode(text: string): string {
  return text.replace(/(?:%[0-9a-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

export const redact = (text: string): string =>
  WELL_KNOWN_SECRETS.reduce((result, pattern) => result.replace(pattern, MASK), withoutKnownSecrets(text));

/** Secrets that overlap go under one mask. A regular expression could do neither that, nor hold a long secret. */
function withoutKnownSecrets(text: string): string {
  const found: { start: number; end: number; mask: string }[] = [];
  for (const [value, mask] of masks) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length))
      found.push({ start, end: start + value.length, mask });
  }
  let [result, done] = ['', 0];
  for (const { start, end, mask } of found.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= done) result += text.slice(done, start) + mask;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}
