// The engine passes the name of a stopped container on to outside resolvers, which may answer anything.
// So the name of the sandbox or of a service counts only with an address on the sandbox's own network.
import { networkInterfaces } from 'node:os';
import { inRanges } from './hosts.mjs';
import { addressesOf } from './resolve.mjs';

export const GATEWAY_NAME = 'ai-gateway';

const REMEMBER_MS = 1000;
const recent = new Map();

function lookUp(name, { fresh = false } = {}) {
  const known = recent.get(name);
  if (known && !fresh && performance.now() - known.at < REMEMBER_MS) return known.addresses;
  const addresses = addressesOf(name).catch(() => []);
  recent.set(name, { addresses, at: performance.now() });
  return addresses;
}

/** The sandbox's network is the one on which the gateway has its name. */
async function onSandboxNetwork(addresses) {
  const own = await lookUp(GATEWAY_NAME);
  const links = Object.values(networkInterfaces()).flat();
  return addresses.filter(inRanges(links.filter(({ address }) => own.includes(address)).map(({ cidr }) => cidr)));
}

export const serviceAddresses = async (name) => onSandboxNetwork(await lookUp(name, { fresh: true }));

export async function isClient(peer, clientName) {
  if ((await onSandboxNetwork([peer])).length === 0) return false;
  // Two containers that claim the name cannot be told apart, so neither is served.
  const isOnlyPeer = (addresses) => new Set(addresses).size === 1 && addresses[0] === peer;
  const matches = async (options) => isOnlyPeer(await onSandboxNetwork(await lookUp(clientName, options)));
  return (await matches()) || matches({ fresh: true });
}
