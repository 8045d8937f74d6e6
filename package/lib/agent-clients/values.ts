import { isTable, type Table } from './seed.ts';

// For reading settings of any shape: a value of the wrong kind counts as left out.

export const tableOf = (value: unknown): Table => (isTable(value) ? value : {});

export const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value.trim() ? value.trim() : undefined;
