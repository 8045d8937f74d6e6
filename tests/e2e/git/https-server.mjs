// usage: https-server.mjs <address> <folder> <token>
// A proxy that answers every CONNECT with `git http-backend` over TLS, for those who have the token. The folder holds
// site.key, site.pem and the repositories, and gets a log of the passwords offered. Prints the proxy's URL.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

const [address = '', folder = '', token = ''] = process.argv.slice(2);
const tls = { key: readFileSync(join(folder, 'site.key')), cert: readFileSync(join(folder, 'site.pem')) };

async function serve(request, response) {
  const basic = Buffer.from(request.headers.authorization?.replace('Basic ', '') ?? '', 'base64');
  const password = basic.toString().split(':')[1] ?? '';
  appendFileSync(join(folder, 'offered'), `${request.headers.host} ${password}\n`);
  if (password !== token) return response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="git"' }).end();
  const { pathname, search } = new URL(request.url, 'https://site');
  const env = {
    ...process.env,
    GIT_PROJECT_ROOT: folder,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'tess',
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers['content-type'],
  };
  const backend = spawn('git', ['http-backend'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  request.pipe(backend.stdin);
  const output = await buffer(backend.stdout);
  const end = output.indexOf('\r\n\r\n');
  for (const [, name, value] of output.toString('latin1', 0, end).matchAll(/^(.+?): (.*)/gm))
    response.setHeader(name, value);
  return response.end(output.subarray(end + 4));
}

const server = https.createServer(tls, (request, response) => void serve(request, response));
const proxy = http.createServer().on('connect', (_request, socket) => {
  socket.on('error', () => socket.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
  server.emit('connection', socket);
});
proxy.listen(0, address, () => {
  const bound = proxy.address();
  if (typeof bound === 'object') process.stdout.write(`http://${address}:${bound?.port}\n`);
});
