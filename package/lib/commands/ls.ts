import { printable } from '../host/text.ts';
import { style } from '../host/style.ts';
import { describeAll, type Description } from '../sandbox/describe.ts';
import { lookAround, requireRepository } from '../sandbox/lookup.ts';
import { settleAll } from '../sandbox/unfinished.ts';
import type { Command } from './command.ts';
import { age, agentText, columns, stateText } from './layout.ts';

export const run: Command = async (input, context) => {
  const everywhere = input.has('all-projects');
  const around = await lookAround(context);
  if (!everywhere) requireRepository(context, around);
  for (const { error } of around.unreadable) context.reporter.warn(`${error.message} ${error.next}`);
  const data = (await describeAll(await settleAll(everywhere ? around.all : around.own))).toSorted(runningFirst);
  if (data.length === 0) return { data, text: 'No sandboxes. Make one: ai sandbox create <branch>' };

  const header = [...(everywhere ? ['PROJECT'] : []), 'BRANCH', 'STATE', 'AGENT', 'AHEAD', 'DIRTY', 'AGE'];
  const rows = data.map((row) => [
    ...(everywhere ? [row.project] : []),
    printable(row.branch),
    stateText(row.state) + (row.setup === 'failed' ? style.red(', setup failed') : ''),
    agentText(row.agent),
    String(row.ahead ?? '-'),
    String(row.dirty ?? '-'),
    age(row.createdAt),
  ]);
  const problems = data.flatMap(({ branch, state, problem }) =>
    problem ? [`${printable(branch)} is ${state}: ${problem}.`] : [],
  );
  return { data, text: [columns([header.map(style.bold), ...rows]), ...problems].join('\n') };
};

const runningFirst = (a: Description, b: Description) =>
  Number(b.state === 'running') - Number(a.state === 'running') ||
  a.project.localeCompare(b.project) ||
  a.branch.localeCompare(b.branch);
