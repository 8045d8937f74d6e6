import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { BASE_IMAGE, docker, pullBaseImage } from '../providers/fixture.ts';

const script = readFileSync(new URL('../../../templates/image/add-user.sh', import.meta.url), 'utf8');

const CHECK = `
  mkdir -p /home/devuser/.config/mounted && chown 7:7 /home/devuser/.config/mounted
  sh -c "$0" - 4242 4242
  sh -c "$0" - "$1" "$2"
  before=$(cat /etc/passwd /etc/group /etc/shadow)
  sh -c "$0" - "$1" "$2"
  [ "$before" = "$(cat /etc/passwd /etc/group /etc/shadow)" ]
  su devuser -c 'whoami; id -u; id -g; id -gn >/dev/null && echo "$HOME $SHELL"'
  cd /home/devuser
  stat -c %u:%g . .config .cache .local/bin .local/share .local/state /workspace | uniq
  stat -c %u .config/mounted
  ls .bashrc .profile
  id -u root; id -u node
`;

beforeAll(pullBaseImage, 300_000);

test.for([
  ['501', '20'],
  ['1000', '1000'],
  ['0', '0'],
  ['1234567', '7654321'],
] as const)('devuser takes %s:%s, and what is below its folders stays as it was', async ([uid, gid]) => {
  const output = await docker('run', '--rm', '--network=none', BASE_IMAGE, 'sh', '-ec', CHECK, script, uid, gid);
  expect(output.trim().split('\n')).toEqual([
    'devuser',
    uid,
    gid,
    '/home/devuser /bin/bash',
    `${uid}:${gid}`,
    '7',
    '.bashrc',
    '.profile',
    '0',
    '1000',
  ]);
});
