// A destination is a target with the way to it: either the addresses that were checked, or the host's proxy.
import { proxyFor } from './host-proxy.mjs';
import { normalHost } from './hosts.mjs';
import { isListed, permittedAddresses } from './policy.mjs';
import { Refusal } from './refusal.mjs';
import { addressesOf, quickAddressesOf } from './resolve.mjs';
import { serviceAddresses } from './sandbox-network.mjs';

const isService = ({ host }, rules) => rules.services.some((name) => name.toLowerCase() === host);

export async function serviceDestination(target) {
  const addresses = await serviceAddresses(target.host);
  if (addresses.length === 0) throw new Refusal(502, `The service ${target.host} is not running`);
  return { ...target, addresses };
}

/** The user chose the upstream, so it needs no entry and may be private. */
export async function upstreamDestination(target, { rules, record }) {
  record(target.host, 'allowed');
  if (isService(target, rules)) return serviceDestination(target);
  const proxy = proxyFor(target, rules.proxy);
  return proxy ? { ...target, proxy } : { ...target, addresses: await addressesOf(target.host) };
}

/** For a target that the sandbox chose. A name that is not allowed is never looked up. */
export async function checkedDestination(target, { rules, record }) {
  const { host, port } = target;
  const blocked = (reason, advice) => {
    record(host, 'blocked', reason);
    return new Refusal(403, `Blocked by the sandbox: ${advice}`);
  };
  const toAllow = (entry) => `To allow it, run on the host: ${rules.allowCommand} ${entry}`;

  if (isService(target, rules)) return serviceDestination(target);
  if (!rules.passes) throw blocked('no network', 'its gateway passes nothing on');
  if (!isListed(target, rules.allow)) throw blocked('not on the list', `${host} is not on the list. ${toAllow(host)}`);

  const proxy = proxyFor(target, rules.proxy);
  const found = await (proxy ? quickAddressesOf(host) : addressesOf(host).catch(() => []));
  const addresses = permittedAddresses(found, port, rules.allow);
  // A proxy picks its own address, so there one private address is too many.
  if (addresses.length < found.length && (proxy || addresses.length === 0)) {
    const address = found.map(normalHost).find((each) => !addresses.includes(each));
    throw blocked(`private address ${address}`, `${host} has the private address ${address}. ${toAllow(address)}`);
  }
  record(host, 'allowed');
  if (proxy) return { ...target, proxy };
  if (addresses.length === 0) throw new Refusal(502, `The sandbox's gateway found no address for ${host}`);
  return { ...target, addresses };
}
