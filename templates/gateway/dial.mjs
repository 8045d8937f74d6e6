import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { authorityOf } from './hosts.mjs';
import { Refusal } from './refusal.mjs';
import { addressesOf } from './resolve.mjs';

const CONNECT_TIMEOUT_MS = 30_000;
const NEXT_ADDRESS_AFTER_MS = 2000;
const KEEP_ALIVE_MS = 30_000;

/** Plain HTTP is handed to a proxy as a request, since many refuse CONNECT to port 80. */
export const isAskedOfProxy = ({ proxy, secure, tunnel }) => Boolean(proxy) && !secure && !tunnel;

/** An open connection to a destination. Only making it has a time limit. */
export async function dial(destination) {
  const { proxy } = destination;
  const signal = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
  if (!proxy) return secured(await connect(destination, signal), destination, signal);
  const addresses = await addressesOf(proxy.host);
  const socket = await secured(await connect({ ...proxy, addresses }, signal), proxy, signal);
  if (isAskedOfProxy(destination)) return socket;
  await openTunnel(socket, destination, signal);
  return secured(socket, destination, signal);
}

/** Waits for an event, and closes the socket if it does not come. */
async function step(socket, emitter, event, signal) {
  socket.on('error', () => socket.destroy());
  try {
    return await once(emitter, event, { signal });
  } catch (error) {
    socket.destroy();
    throw signal.aborted ? new Refusal(504, "The sandbox's gateway could not connect in time") : error;
  }
}

async function connect({ addresses, port, tunnel = false }, signal) {
  const checked = addresses.map((address) => ({ address, family: net.isIP(address) }));
  const socket = net.connect({
    // With a name that is no address, Node always asks `lookup`.
    host: 'checked.invalid',
    lookup: (_name, _options, done) => setImmediate(() => done(null, checked)),
    port,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: NEXT_ADDRESS_AFTER_MS,
    allowHalfOpen: tunnel,
  });
  await step(socket, socket, 'connect', signal);
  return socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);
}

async function secured(plain, { host, secure }, signal) {
  if (!secure) return plain;
  const socket = tls.connect({ socket: plain, host, ...(!net.isIP(host) && { servername: host }) });
  await step(socket, socket, 'secureConnect', signal);
  return socket;
}

async function openTunnel(socket, destination, signal) {
  const path = authorityOf(destination);
  const headers = [['Host', path], ['Connection', 'keep-alive'], ...destination.proxy.headers].flat();
  const request = http.request({ method: 'CONNECT', path, headers, createConnection: () => socket });
  request.on('error', () => socket.destroy()).end();
  const [{ statusCode }, , head] = await step(socket, request, 'connect', signal);
  if (statusCode < 200 || statusCode > 299) {
    socket.destroy();
    throw new Refusal(502, `The host's proxy answered ${statusCode} for ${path}`);
  }
  socket.unshift(head);
}
