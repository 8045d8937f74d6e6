import { once } from 'node:events';
import http from 'node:http';
import { checkedDestination } from './destination.mjs';
import { dial } from './dial.mjs';
import { formatHead, headersOf, without } from './headers.mjs';
import { parseTarget, targetOfUrl } from './hosts.mjs';
import { Refusal, refuse } from './refusal.mjs';
import { relay, splice } from './relay.mjs';
import { ownRoute } from './routes.mjs';
import { GATEWAY_NAME } from './sandbox-network.mjs';

const ESTABLISHED = 'HTTP/1.1 200 Connection established\r\n\r\n';
const MAX_HEADER_BYTES = 64 * 1024;
/** apt sends ten requests ahead. */
const MAX_PIPELINED = 32;

/** The HTTP side of the gateway. It does not listen: it is handed the connections that were admitted. */
export function createHttpServer({ readRules, record, port }) {
  // No time limits: an answer may take an hour, and closing an idle connection races with its next request.
  const server = http.createServer({ requestTimeout: 0, keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES });
  const context = () => ({ rules: readRules(), record });
  const isGateway = (target) => target.host === GATEWAY_NAME && target.port === port;
  const tunnelsToGateway = new WeakSet();

  function route(request) {
    if (request.url.startsWith('/')) return ownRoute(request, request.url, context());
    // The path is cut out as it was written, since the URL parser would resolve its dot segments.
    const [, origin = '', rest] = /^(\w+:\/\/[^/?#]*)([^#]*)/.exec(request.url) ?? [];
    const target = URL.canParse(origin) && targetOfUrl(new URL(origin.replace(/^ws/i, 'http')));
    if (!target) throw new Refusal(400, 'That is not an http:// or https:// URL');
    const path = rest.startsWith('/') ? rest : `/${rest}`;
    if (isGateway(target)) return ownRoute(request, path, context());
    return checkedDestination(target, context()).then((destination) => ({ destination, path }));
  }

  const pass = async (request, response) => relay(request, response, await route(request));

  async function tunnel({ url, socket }) {
    const target = parseTarget(url);
    if (!target || tunnelsToGateway.has(socket)) throw new Refusal(400, 'CONNECT takes a host and a port');
    if (isGateway(target)) {
      // Some clients use their proxy for everything, the base URL included.
      tunnelsToGateway.add(socket);
      socket.write(ESTABLISHED);
      return server.emit('connection', socket);
    }
    const far = await dial(await checkedDestination({ ...target, tunnel: true }, context()));
    socket.write(ESTABLISHED);
    splice(socket, far);
  }

  server.on('request', async (request, response) => {
    if (!response.socket) await waitInLine(request.socket, response);
    pass(request, response).catch((error) => refuse(response, error));
  });
  server.on('connect', (request, socket, head) => {
    socket.unshift(head);
    tunnel(request).catch((error) => refuse(lastResponse(request), error));
  });
  server.on('upgrade', (request, socket, head) => {
    socket.unshift(head);
    if (hasBody(request)) return server.emit('connection', withUpgradeDeclined(request));
    const response = lastResponse(request);
    pass(request, response).catch((error) => refuse(response, error));
  });
  return server;
}

const waiting = new WeakMap();

/** Pipelined requests take turns, so that one connection in never holds more than one out. */
async function waitInLine(socket, response) {
  waiting.set(socket, (waiting.get(socket) ?? 0) + 1);
  if (waiting.get(socket) > MAX_PIPELINED) socket.destroy();
  await once(response, 'socket');
  waiting.set(socket, waiting.get(socket) - 1);
}

/** A response on a socket that Node has handed over, after which the socket is closed. */
function lastResponse(request) {
  const { socket } = request;
  const response = new http.ServerResponse(request);
  response.shouldKeepAlive = false;
  try {
    response.assignSocket(socket);
  } catch {
    // The client did not wait for its previous answer.
    socket.destroy();
  }
  socket.on('drain', () => response.emit('drain'));
  return response.on('finish', () => socket.resume().destroySoon());
}

const hasBody = ({ headers }) => Number(headers['content-length']) > 0 || 'transfer-encoding' in headers;

/** Node does not read the body of an upgrade, such as Java's offer of HTTP/2, so the request is put back without it. */
function withUpgradeDeclined(request) {
  const headers = [...without(headersOf(request), 'upgrade', 'connection'), ['Connection', 'close']];
  request.socket.unshift(formatHead(`${request.method} ${request.url} HTTP/1.1`, headers));
  return request.socket;
}
