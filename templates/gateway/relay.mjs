import http from 'node:http';
import { pipeline } from 'node:stream/promises';
import { dial, isAskedOfProxy } from './dial.mjs';
import { endToEnd, formatHead, without } from './headers.mjs';

const upgradeTo = (protocol) => [
  ['Connection', 'Upgrade'],
  ['Upgrade', protocol],
];

/** Joins two sockets until both have ended. */
export function splice(a, b) {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ]) {
    if (from.destroyed) to.destroy();
    from.on('close', () => to.destroySoon()).pipe(to);
  }
}

/**
 * Sends a request on and streams its answer back. A redirect is an answer like any other.
 * `censor` may change the answer's `headers`, and may give a `body` in place of the stream.
 */
export async function relay(request, response, { destination, path, headers = endToEnd(request), censor }) {
  const socket = await dial(destination);
  if (request.socket.destroyed) return socket.destroy();
  const outgoing = send(request, socket, { destination, path, headers });
  const hangUp = () => socket.destroy();
  response.on('close', hangUp);

  const { answer, head } = await new Promise((resolve, reject) => {
    outgoing.on('error', reject).on('response', (answer) => resolve({ answer }));
    outgoing.on('close', () => reject(new Error('closed')));
    if (request.upgrade) outgoing.on('upgrade', (answer, _socket, head) => resolve({ answer, head }));
  });
  const shown = { headers: endToEnd(answer), ...(await censor?.(answer)) };

  if (head) {
    response.off('close', hangUp);
    const switched = [...shown.headers, ...upgradeTo(answer.headers.upgrade)];
    request.socket.write(formatHead('HTTP/1.1 101 Switching Protocols', switched));
    socket.unshift(head);
    return splice(request.socket, socket);
  }
  response.writeHead(answer.statusCode, shown.headers.flat());
  if (shown.body) return response.end(shown.body);
  response.flushHeaders();
  await pipeline(answer, response);
}

function send(request, socket, { destination, path, headers }) {
  const viaProxy = isAskedOfProxy(destination);
  const outgoing = http.request({
    createConnection: () => socket,
    method: request.method,
    path: viaProxy ? `http://${destination.authority}${path}` : path,
    headers: [
      // The sandbox's own Host could name another site on the same server.
      ['Host', destination.authority],
      ...without(headers, 'host', 'expect'),
      ...(viaProxy ? destination.proxy.headers : []),
      ...(request.headers['transfer-encoding'] ? [['Transfer-Encoding', 'chunked']] : []),
      ...(request.upgrade ? upgradeTo(request.headers.upgrade) : []),
    ].flat(),
  });
  if (request.upgrade) return outgoing.end();
  outgoing.flushHeaders();
  // If the far end answers early and hangs up, the client must still be able to finish sending.
  return request.pipe(outgoing).on('close', () => request.unpipe(outgoing).resume());
}
