// Who may be reached. Nothing here looks up a name or makes a connection.
import { isIP, isIPv4 } from 'node:net';
import { inRanges, normalHost, splitPort } from './hosts.mjs';

const isSpecialIPv4 = inRanges([
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '224.0.0.0/3',
]);
const isGlobalIPv6 = inRanges(['2000::/3']);
/** Teredo and 6to4, which can stand for any IPv4 address. */
const isTunnelledIPv6 = inRanges(['2001::/32', '2002::/16']);

const isPublic = (address) =>
  isIPv4(address) ? !isSpecialIPv4(address) : isGlobalIPv6(address) && !isTunnelledIPv6(address);

/** Whether an entry of the allow-list covers this target, whose host is in its normal spelling. */
export function isListed({ host, port }, allow) {
  return allow.map(splitPort).some((entry) => {
    if (entry.port !== undefined && entry.port !== port) return false;
    if (entry.host.startsWith('*.')) return !isIP(host) && host.endsWith(entry.host.slice(1));
    return normalHost(entry.host) === host;
  });
}

/** Of the addresses that an allowed name resolves to, those that are public or that the user listed. */
export function permittedAddresses(addresses, port, allow) {
  return addresses
    .map(normalHost)
    .filter((address) => isIP(address) && (isPublic(address) || isListed({ host: address, port }, allow)));
}
