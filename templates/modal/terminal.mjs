// Modal's terminal is always 24 by 80 and has no call to resize it, so stty does that from inside.

const RESIZE = 'PATH=/usr/bin:/bin; stty -F "$0" rows "$1" cols "$2"';

const screen = () => [process.stdout, process.stderr].find((stream) => stream.isTTY);

export const terminalSize = () => ({ rows: screen()?.rows ?? 0, columns: screen()?.columns ?? 0 });

/** Passes `output` on without its first line, which names the terminal, and keeps that terminal at our size. */
export async function* followSize(sandbox, output, firstSize) {
  let head = Buffer.alloc(0);
  for await (const chunk of output) {
    if (!head) {
      yield chunk;
      continue;
    }
    head = Buffer.concat([head, chunk]);
    // Keys typed early are echoed before it.
    const line = /(\/dev\/\S+)\r?\n/.exec(head.toString('latin1'));
    if (!line) continue;
    keepSize(sandbox, line[1], firstSize);
    yield Buffer.concat([head.subarray(0, line.index), head.subarray(line.index + line[0].length)]);
    head = undefined;
  }
  if (head) yield head;
}

function keepSize(sandbox, path, firstSize) {
  let applied = firstSize;
  let queue = Promise.resolve();
  const apply = async () => {
    const { rows, columns } = terminalSize();
    if (rows === applied.rows && columns === applied.columns) return;
    await (await sandbox.exec(['/bin/sh', '-c', RESIZE, path, String(rows), String(columns)])).wait();
    applied = { rows, columns };
  };
  // A size that was missed is no reason to end the session.
  const resize = () => (queue = queue.then(apply).catch(() => {}));
  screen()?.on('resize', resize);
  void resize();
}
