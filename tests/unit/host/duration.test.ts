import { expect, test } from 'vitest';
import { parseDuration } from '../../../package/lib/host/duration.ts';

test.for([
  ['90s', 90_000],
  ['1h30m', 5_400_000],
  ['0.5s', 500],
  ['250ms', 250],
])('%s is %d ms', ([text, ms]) => expect(parseDuration(text)).toBe(ms));

test.for(['', '90', '0s', '-1s', '1 m', '2hours', 's', '25d'])('%j is no duration', (text) =>
  expect(parseDuration(text)).toBeUndefined(),
);
