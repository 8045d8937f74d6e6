// usage: company-network.mjs <address> <key> <certificate>
// A proxy that answers every CONNECT with an HTTPS server of its own. Prints the proxy's URL.
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';

const [address = '', key = '', cert = ''] = process.argv.slice(2);

const server = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => {
  response.end(request.url?.includes('/info/refs') ? `${'1'.repeat(40)}\trefs/heads/main\n` : 'trusted\n');
});
const proxy = http.createServer().on('connect', (_request, socket) => {
  socket.on('error', () => socket.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
  server.emit('connection', socket);
});
proxy.listen(0, address, () => {
  const bound = proxy.address();
  if (typeof bound === 'object') process.stdout.write(`http://${address}:${bound?.port}\n`);
});
