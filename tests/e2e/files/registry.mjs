// usage: registry.mjs ADDRESS TARBALL LOG
// An npm registry with one package. It prints its URL, and logs each request with its credentials.
import { createHash } from 'node:crypto';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';

const [address, file, log] = process.argv.slice(2);
const tarball = readFileSync(file);
const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;

const server = createServer(({ url, headers }, response) => {
  appendFileSync(log, `${url} ${headers.authorization ?? 'anonymous'}\n`);
  if (url === '/tiny.tgz') return response.end(tarball);
  if (url !== '/tiny') return response.writeHead(404).end();
  const dist = { tarball: `http://${headers.host}/tiny.tgz`, integrity };
  const versions = { '1.0.0': { name: 'tiny', version: '1.0.0', dist } };
  const time = { modified: '2020-01-01T00:00:00.000Z', '1.0.0': '2020-01-01T00:00:00.000Z' };
  response.setHeader('content-type', 'application/json');
  return response.end(JSON.stringify({ name: 'tiny', 'dist-tags': { latest: '1.0.0' }, versions, time }));
});
server.listen(0, address, () => console.log(`http://${address}:${server.address().port}`));
