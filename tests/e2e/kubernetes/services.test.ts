import { expect, test } from 'vitest';
import { connectedWorld } from '../../support/providers/index.ts';

const CONTENT = 'a $(HOME) $$ é\r\n\0';
const SECRET = 'p$$w $(HOME)';
const SERVER = `
  fs.appendFileSync('/data/starts', 'x');
  const answer = [fs.readFileSync('/etc/web/page', 'utf8'), process.env.WORD, process.argv[1], fs.readFileSync('/data/starts', 'utf8')];
  http.createServer((_, response) => response.end(JSON.stringify(answer))).listen(8080, () => console.log('listening'));`;

const { world, target, configure } = connectedWorld({ page: CONTENT });
const managedImage = async () => (await world.json<{ image: string }>(['create', 'probe', '--dry-run'])).image;

test('a service has its file, its variable and its data, and answers to its name', async () => {
  const web = {
    image: await managedImage(),
    command: ['node', '-e', SERVER, '$(WORD)'],
    env: { WORD: SECRET },
    files: { '/etc/web/page': 'page' },
    volumes: ['/data'],
    ports: [8080, '9090:8080'],
    healthcheck: ['curl', '-f', 'http://localhost:8080'],
  };
  configure({ services: { web } });
  await world.create('served');
  const ask = async (address: string) => JSON.parse(await world.sh('served', `curl -fsS ${address}`)) as unknown;
  expect(await ask('web:8080')).toEqual([CONTENT, SECRET, '$(WORD)', 'x']);
  expect((await world.ai(['services', 'ls', 'served'])).stdout).toMatch(/web .*healthy/);
  expect((await world.ai(['services', 'logs', 'served', 'web'])).stdout).toContain('listening');
  expect((await world.ai(['services', 'snapshot', 'served', 'one'])).stderr).toContain('cannot do services snapshot');

  await world.json(['stop', 'served']);
  await world.json(['start', 'served']);
  expect(await ask('localhost:9090')).toEqual([CONTENT, SECRET, '$(WORD)', 'xx']);
  await world.json(['rm', '--force', 'served']);
  expect(await target.holdings(world)).toEqual([]);
});

test('a service that fails is shown with its log', async () => {
  configure();
  configure({ services: { bad: { image: await managedImage(), command: `sh -c 'echo no licence; exit 3'` } } });
  expect((await world.ai(['create', 'failing'])).stderr).toMatch(/bad ended with exit code 3[^]*no licence/);
  expect(await target.holdings(world)).toEqual([]);
});
