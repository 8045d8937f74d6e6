import { once } from 'node:events';
import { get } from 'node:http';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startForward, startInside, textAt } from '../../support/forward.ts';
import { PROJECT_ROOT, test } from '../../support/world.ts';

const source = (word: string) => `document.title = '${word}';\nimport.meta.hot.accept();\n`;

// The Vite that vitest brings has native parts, built for the host.
test.runIf(process.platform === 'linux')('a Vite page loads, and its socket brings a hot update', async ({ world }) => {
  await world.repo({
    files: { 'index.html': '<h1>Hello</h1><script type="module" src="/main.js"></script>', 'main.js': source('old') },
  });
  world.configure({ mounts: [{ source: join(PROJECT_ROOT, 'node_modules'), target: '/home/devuser/node_modules' }] });
  const { worktree } = await world.create('a');
  await startInside(world, 'a', '/home/devuser/node_modules/vite/bin/vite.js');
  const { forwards, interrupt } = await startForward(world, 'a', 5173);
  const { url } = forwards[0];

  expect(await textAt(url)).toMatch(/@vite\/client[^]*<h1>Hello<\/h1>/);
  expect(await textAt(`${url}/main.js`)).toContain('old');
  const token = /wsToken = "(.+?)"/.exec(await textAt(`${url}/@vite/client`))![1];
  const headers = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    origin: url,
    'sec-websocket-version': '13',
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
    'sec-websocket-protocol': 'vite-hmr',
  };
  const [, socket, head] = (await once(get(`${url}/?token=${token}`, { headers }), 'upgrade')) as [
    unknown,
    Socket,
    Buffer,
  ];
  // A server's frames are not masked, so their text can be read as it is.
  let frames = head.toString();
  socket.on('data', (chunk) => (frames += chunk.toString())).on('error', () => {});
  await expect.poll(() => frames).toContain('{"type":"connected"}');

  world.write(join(worktree, 'main.js'), source('edited'));
  await expect.poll(() => frames).toMatch(/"type":"js-update".*"path":"\/main\.js"/);
  expect(await textAt(`${url}/main.js`)).toContain('edited');
  expect((await interrupt()).exitCode).toBe(130);
});
