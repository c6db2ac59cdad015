"""A shop on the HTTP API and signed notices. Run `paidonce serve` beside it."""

import base64
import hmac
import json
import os
import re
import sqlite3
import time
import urllib.request
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAIDONCE_URL = os.environ["PAIDONCE_URL"]
API_KEY = os.environ["PAIDONCE_API_KEY"]
NOTIFY_KEY = base64.b64decode(os.environ["PAIDONCE_NOTIFY_SECRET"].removeprefix("whsec_"))
DATABASE = os.environ.get("SHOP_DATABASE", "shop.sqlite")

NOTICE_BYTES_MAX = 4 * 1024 * 1024
# Each delivery is signed afresh, so an older one is somebody's recording.
NOTICE_SECONDS_MAX = 5 * 60


def create_order(basket):
    """The same key gives the same order, so a double click makes one."""
    request = urllib.request.Request(
        f"{PAIDONCE_URL}/v1/orders",
        data=json.dumps({"amountMinor": 4999, "currency": "USD"}).encode(),
        headers={"Authorization": f"Bearer {API_KEY}", "Idempotency-Key": basket, "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request, timeout=30) as response:
        return json.load(response)


def is_genuine(headers, body):
    """Checks a Standard Webhooks signature on the raw bytes."""
    seconds = headers.get("webhook-timestamp", "")
    if not re.fullmatch(r"[0-9]{1,12}", seconds) or abs(time.time() - int(seconds)) > NOTICE_SECONDS_MAX:
        return False
    signed = f"{headers.get('webhook-id', '')}.{seconds}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(NOTIFY_KEY, signed, "sha256"))
    # There are two signatures while the secret is being rotated.
    return any(hmac.compare_digest(expected, given) for given in headers.get("webhook-signature", "").encode().split())


def take_notice(notice_id, notice):
    """A notice may come again. Its id commits with its effect, so the effect happens once."""
    with closing(sqlite3.connect(DATABASE)) as db, db:
        is_new = db.execute("insert into notices (id) values (?) on conflict do nothing", [notice_id]).rowcount == 1
        # A membership's period or a store's purchase is confirmed too, and has nothing to ship.
        if is_new and notice["type"] == "order.confirmed" and notice["data"]["order"]["kind"] == "sale":
            db.execute("insert into shipments (order_id) values (?)", [notice["data"]["order"]["id"]])


class Shop(BaseHTTPRequestHandler):
    def do_POST(self):
        if checkout := re.fullmatch(r"/checkout/([\w-]+)", self.path):
            self.answer(303, location=create_order(checkout[1])["payUrl"])
        elif self.path == "/notices":
            self.answer(self.receive_notice())
        else:
            self.answer(404)

    def receive_notice(self):
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or int(length) > NOTICE_BYTES_MAX:
            return 400
        body = self.rfile.read(int(length))
        if not is_genuine(self.headers, body):
            return 401
        # If this fails, no 2xx is sent and paidonce tries again.
        take_notice(self.headers["webhook-id"], json.loads(body))
        return 200

    def answer(self, status, location=None):
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.end_headers()


if __name__ == "__main__":
    with closing(sqlite3.connect(DATABASE)) as db:
        db.execute("create table if not exists notices (id text primary key)")
        db.execute("create table if not exists shipments (order_id text not null)")
    ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 3000))), Shop).serve_forever()
