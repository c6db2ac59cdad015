export const DEFAULT_PORT = 8400;

export function isLoopback(url: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

/** A public address belongs to a proxy, so its port says nothing about ours. */
export function portFor(publicUrl: string): number {
  const { port } = new URL(publicUrl);
  return port && isLoopback(publicUrl) ? Number(port) : DEFAULT_PORT;
}
