/** Whether it carries every one of `wanted`. */
export const hasLabels = ({ labels }: { labels: Record<string, string> }, wanted: Record<string, string>): boolean =>
  Object.entries(wanted).every(([name, value]) => labels[name] === value);
