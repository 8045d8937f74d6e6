// usage: servers.mjs KIND@ADDRESS@PORT...
import { once } from 'node:events';
import * as http from 'node:http';
import * as net from 'node:net';

const tcp = (serve) => net.createServer({ allowHalfOpen: true }, (socket) => serve(socket.on('error', () => {})));
let flooded = 0;

const KINDS = {
  web: () => http.createServer(({ url, socket }, response) => response.end(`${socket.localPort}${url}`)),
  echo: () => tcp((socket) => socket.on('end', () => socket.end('bye')).pipe(socket, { end: false })),
  flood: () =>
    tcp(function pour(socket) {
      flooded += 65_536;
      socket.write(Buffer.alloc(65_536), (error) => error || pour(socket));
    }),
  flooded: () => http.createServer((_, response) => response.end(String(flooded))),
};

for (const [kind, address, port] of process.argv.slice(2).map((word) => word.split('@')))
  await once(KINDS[kind]().listen(Number(port), address), 'listening');
console.log('ready');
