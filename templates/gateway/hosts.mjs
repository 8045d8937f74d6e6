import { BlockList, isIP, isIPv6 } from 'node:net';

const MAX_NAME_LENGTH = 253;
const NAME = /^[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_-]+)*$/;

/** The one spelling of a name or an address, safe to print and to paste into a shell. Nothing if it is neither. */
export function normalHost(written) {
  const url = `http://${isIPv6(written) ? `[${written}]` : written}`;
  if (/[\s/\\?#@]/.test(written) || !URL.canParse(url)) return undefined;
  // The URL parser turns decimal, hexadecimal and octal addresses into dotted ones.
  const { hostname } = new URL(url);
  if (hostname.startsWith('[')) return withoutMapping(hostname.slice(1, -1));
  const name = hostname.replace(/\.$/, '');
  return NAME.test(name) && name.length <= MAX_NAME_LENGTH ? name : undefined;
}

function withoutMapping(address) {
  const halves = /^::ffff:(\w+):(\w+)$/.exec(address)?.slice(1);
  if (!halves) return address;
  return halves.flatMap((half) => [parseInt(half, 16) >> 8, parseInt(half, 16) & 0xff]).join('.');
}

/** `host`, `host:port` or `[address]:port`, with the host as it was written. */
export function splitPort(authority) {
  const [, host, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(authority) ?? [];
  return host === undefined ? { host: authority } : { host, port: Number(port) };
}

/** The host and port that a request is for, or nothing. */
export function parseTarget(authority, defaultPort) {
  const { host: written, port = defaultPort } = splitPort(authority);
  const host = normalHost(written);
  return host && port >= 1 && port <= 65_535 ? { host, port } : undefined;
}

/** Where an `http:` or `https:` URL leads, or nothing. */
export function targetOfUrl({ protocol, host: authority }) {
  const target = parseTarget(authority, { 'http:': 80, 'https:': 443 }[protocol]);
  return target && /^https?:$/.test(protocol) ? { ...target, secure: protocol === 'https:', authority } : undefined;
}

export const authorityOf = ({ host, port }) => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

const familyOf = (address) => (isIPv6(address) ? 'ipv6' : 'ipv4');

/** Gives a test for whether an address is in one of these CIDR ranges. What is not a range matches nothing. */
export function inRanges(ranges) {
  const list = new BlockList();
  for (const range of ranges) {
    const [, start = '', bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
    if (isIP(start) && bits <= (isIPv6(start) ? 128 : 32)) list.addSubnet(start, Number(bits), familyOf(start));
  }
  return (address) => isIP(address) !== 0 && list.check(address, familyOf(address));
}
