import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { systemNetwork } from "./network.ts";

async function listen(server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

const get = (url: string, beforeWriting?: () => void) => systemNetwork({ method: "GET", url }, 20_000, beforeWriting);

describe("with HTTPS_PROXY", () => {
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test";
  const pem = execFileSync("openssl", `${request} -addext subjectAltName=IP:127.0.0.1`.split(" "), { stdio: "pipe" });

  async function stage({ onTunnel = () => {} } = {}) {
    const trusted = getCACertificates();
    setDefaultCACertificates([pem.subarray(pem.indexOf("-----BEGIN CERT"))]);
    const [received, tunnels] = [[], []];
    const port = await listen(
      createTlsServer({ key: pem, cert: pem }, ({ headers }, response) => {
        received.push(headers);
        response.end("hello");
      }),
    );
    const proxy = createServer().on("connect", ({ url, headers }, client) => {
      tunnels.push([url, headers["proxy-authorization"]]);
      onTunnel();
      const target = connect(port, "127.0.0.1").on("error", () => client.destroy());
      client.on("error", () => target.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(target).pipe(client);
    });
    vi.stubEnv("https_proxy", undefined);
    vi.stubEnv("no_proxy", undefined);
    vi.stubEnv("HTTPS_PROXY", `http://me:secret@127.0.0.1:${await listen(proxy)}`);
    vi.stubEnv("NO_PROXY", "");
    onTestFinished(() => {
      vi.unstubAllEnvs();
      setDefaultCACertificates(trusted);
    });
    return { url: `https://127.0.0.1:${port}/`, port, received, tunnels };
  }

  test("a call is tunnelled, and only the proxy sees the proxy's password", async () => {
    const { url, port, received, tunnels } = await stage();
    expect(await get(url)).toMatchObject({ status: 200, body: "hello" });
    expect(tunnels).toEqual([[`127.0.0.1:${port}`, `Basic ${btoa("me:secret")}`]]);
    expect(received[0]).not.toHaveProperty("proxy-authorization");
  });

  test("plain HTTP, and a host in NO_PROXY, go directly", async () => {
    const { url, tunnels } = await stage();
    const plain = await listen(createServer((_, response) => response.end("plain")));
    expect((await get(`http://127.0.0.1:${plain}/`)).body).toBe("plain");
    vi.stubEnv("NO_PROXY", "localhost, 127.0.0.1");
    expect([(await get(url)).body, tunnels]).toEqual(["hello", []]);
  });

  test("a call that becomes late while the tunnel is being made never leaves", async () => {
    let late = false;
    const { url, received, tunnels } = await stage({
      onTunnel() {
        late = true;
      },
    });
    const refuseIfLate = () => {
      if (late) throw new Error("too late");
    };
    await expect(get(url, refuseIfLate)).rejects.toThrow("too late");
    expect(tunnels).not.toEqual([]);
    await get(`${url}next`);
    expect(received).toHaveLength(1);
  });

  test("a value that is no address is named, without its password", async () => {
    const { url } = await stage();
    vi.stubEnv("HTTPS_PROXY", "http://me:secret@127.0.0.1:port");
    await expect(get(url)).rejects.toThrow(/^HTTPS_PROXY must be an address such as [^@]*$/);
  });
});

describe("large answers", () => {
  const MB = 1024 * 1024;

  test.each([
    ["kept open", (body) => ({ "content-length": body.length })],
    ["closed after each", (body) => ({ "content-length": body.length, connection: "close" })],
    ["chunked and closed", () => ({ connection: "close" })],
  ])("that take turns all arrive whole, on connections %s", async (_, headers) => {
    const bodies = [Buffer.alloc(9 * MB, "x"), Buffer.alloc(150_000, "y")];
    const port = await listen(
      createServer(({ url }, response) => {
        const body = bodies[Number(url.slice(1)) % 2];
        response.writeHead(200, headers(body)).end(body);
      }),
    );
    const lengths = Array.from(
      { length: 24 },
      async (_, n) => (await get(`http://127.0.0.1:${port}/${n}`)).body.length,
    );
    expect(await Promise.all(lengths)).toEqual(lengths.map((_, n) => bodies[n % 2].length));
  });

  test("wait behind one that has stalled until it fails, and small ones don't", async () => {
    const stalled = Promise.withResolvers();
    const port = await listen(
      createServer(({ url }, response) => {
        if (url === "/stall") response.write(Buffer.alloc(30 * MB), () => stalled.resolve(response));
        else response.end(Buffer.alloc(url === "/large" ? MB : 10));
      }),
    );
    const ended = [];
    const ask = (name: string) =>
      get(`http://127.0.0.1:${port}/${name}`)
        .catch(() => {})
        .then(() => ended.push(name));
    const asked = [ask("stall")];
    const response = await stalled.promise;
    asked.push(ask("large"));
    for (let n = 0; n < 20; n++) await ask("small");
    response.destroy();
    await Promise.all(asked);
    expect(ended.slice(-3)).toEqual(["small", "stall", "large"]);
  });
});
