// Serves services' ports on this loopback, in the background. Run again, it gives the relay its new routes.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';

/** An abstract socket goes with its process, so no stale one can be left. */
const CONTROL = '\0ai-sandbox-ports';
const servers = new Map();

function listen(route, address) {
  const [port, host, target] = route.split(':');
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const service = connect({ host, port: Number(target), allowHalfOpen: true, noDelay: true });
    client.on('error', () => service.destroy());
    service.on('error', () => client.destroy());
    client.pipe(service).pipe(client);
  });
  return once(server.listen(Number(port), address), 'listening').then(() => server);
}

async function follow(routes) {
  const problems = [];
  for (const [route, listening] of servers) {
    if (routes.includes(route)) continue;
    for (const server of listening) server?.close();
    servers.delete(route);
  }
  for (const route of routes.filter((each) => !servers.has(each))) {
    try {
      // Many containers have no IPv6.
      servers.set(route, [await listen(route, '127.0.0.1'), await listen(route, '::1').catch(() => undefined)]);
    } catch (error) {
      problems.push(`port ${route.split(':')[0]}: ${error.code}\n`);
    }
  }
  return problems.join('');
}

function serve() {
  // `pkill node` is a common way to end a development server.
  process.title = 'ai-sandbox-ports';
  createServer({ allowHalfOpen: true }, (socket) => {
    let request = '';
    socket.on('error', () => {}).on('data', (chunk) => (request += chunk));
    socket.on('end', async () => socket.end(await follow(request.split(' ').filter(Boolean))));
  }).listen(CONTROL, () => process.disconnect());
}

async function tell(routes) {
  const socket = connect(CONTROL);
  await once(socket, 'connect');
  process.stderr.write(await text(socket.end(routes.join(' '))));
}

const routes = process.argv.slice(2);
if (process.send) serve();
else {
  await tell(routes).catch(async () => {
    const relay = fork(process.argv[1], [], { detached: true, stdio: 'ignore', cwd: '/', env: {} });
    await once(relay, 'disconnect');
    relay.unref();
    await tell(routes);
  });
}
