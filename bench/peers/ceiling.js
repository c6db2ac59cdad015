// The most that Node can do here: check the signature, store nothing, answer 200.
import { createHmac, timingSafeEqual } from "node:crypto";
import { createServer } from "node:http";

const server = createServer((request, response) => {
  const [, time, signature] = /t=(\d+),v1=(\w+)/.exec(request.headers["stripe-signature"]);
  const hmac = createHmac("sha256", process.env.WEBHOOK_SECRET).update(`${time}.`);
  request.on("data", (chunk) => hmac.update(chunk));
  request.on("end", () => {
    response.statusCode = timingSafeEqual(hmac.digest(), Buffer.from(signature, "hex")) ? 200 : 400;
    response.end();
  });
});
server.listen(0, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${server.address().port}`));
