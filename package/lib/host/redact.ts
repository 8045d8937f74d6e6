const MASK = '[REDACTED]';
/** Masking anything shorter would shred ordinary output, and give the value away by its context. */
const MIN_SECRET_LENGTH = 4;
const WELL_KNOWN_SECRETS = [
  /\bsk-ant-[\w-]{8,}/g,
  /\b(?:gh[psoru]_|github_pat_)\w{16,}/g,
  /(?<=\bBearer )[\w.~+/=-]{8,}/g,
  /(?<=:\/\/[^\s/:@]{0,256}:)[^\s/@]+(?=@)/g,
];

const masks = new Map<string, string>();

/** Masks `value` in everything that this process prints from now on. */
export function registerSecret(value: string, mask = MASK): void {
  if (value.length >= MIN_SECRET_LENGTH && !masks.has(value)) masks.set(value, mask);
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

export function redact(text: string): string {
  const masked = masks.size === 0 ? text : text.replace(knownSecrets(), (value) => masks.get(value) ?? MASK);
  return WELL_KNOWN_SECRETS.reduce((result, pattern) => result.replace(pattern, MASK), masked);
}

function knownSecrets(): RegExp {
  const longestFirst = [...masks.keys()].toSorted((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
}
