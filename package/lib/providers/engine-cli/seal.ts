import { SandboxError } from '../../host/errors.ts';
import { type EngineClient, engineSaid, SLOW_MS } from './client.ts';

// A bridge with no address still hands broadcasts to the host's servers, unless the host checks where a packet came
// from (rp_filter). Most systems do. On the others we turn that on, for this one bridge.

const LOOK = ['--rm', '--pull=never', '--user=0', '--network=host', '--cap-drop=ALL', '--entrypoint=/bin/sh'];
const CHANGE = ['--cap-add=NET_ADMIN', '--security-opt=systempaths=unconfined', '--security-opt=apparmor=unconfined'];
const IS_ON = 'cd /proc/sys/net/ipv4/conf && read a <all/rp_filter && read b <"$0/rp_filter" && [ "$a$b" != 00 ]';
const TURN_ON = 'echo 1 >"/proc/sys/net/ipv4/conf/$0/rp_filter"';

export async function seal(client: EngineClient, network: string, image: string, isOurs: boolean): Promise<void> {
  const bridge = `br-${(await client.run(['network', 'inspect', '--format={{.Id}}', network])).slice(0, 12)}`;
  const run = (flags: string[], script: string) =>
    client.attempt(['run', ...flags, '--', image, '-c', script, bridge], { timeoutMs: SLOW_MS });
  let result = await run(LOOK, IS_ON);
  // A container that may write the kernel's settings could take over the machine.
  if (result.exitCode !== 0 && isOurs) result = await run([...LOOK, ...CHANGE], TURN_ON);
  if (result.exitCode === 0) return;
  throw new SandboxError(
    'CANNOT_CLOSE',
    "This engine's machine would hear broadcasts from the sandbox's closed network.",
    {
      detail: engineSaid(result.stderr),
      next: 'On that machine, run: sudo sysctl net.ipv4.conf.all.rp_filter=2',
    },
  );
}
