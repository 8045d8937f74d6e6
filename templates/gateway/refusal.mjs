/** An answer of the gateway's own. Its message is the reason phrase too, as that is all that CONNECT clients show. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message.replace(/[^ -~]/g, '?'));
    this.status = status;
  }
}

export function refuse(response, error) {
  if (response.headersSent) return response.destroy();
  // Only the code of another error is shown: its message may quote a key.
  const { status, message } =
    error instanceof Refusal
      ? error
      : new Refusal(502, `The sandbox's gateway got no answer (${error.code ?? 'error'})`);
  const body = `${message}\n`;
  response.writeHead(status, message, { 'Content-Type': 'text/plain', 'Content-Length': body.length });
  response.end(body);
}
