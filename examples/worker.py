"""One of any number of workers that share the changes of shop.orders. It needs only Python's standard library."""

import http.client, json, os, sys, time, urllib.error, urllib.request

GROUP = os.environ.get("FEED_URL", "http://127.0.0.1:8080") + "/v1/groups/billing"
HEADERS = {"Authorization": "Bearer " + os.environ.get("FEED_TOKEN", ""), "Content-Type": "application/json"}
ASK = {"when": {"ns": "shop.orders"}, "from": "start", "limit": 10, "wait": 20, "ackWithin": int(os.environ.get("ACK_WITHIN", 30))}


def handle(record, key):
    """A record can come again, always under the same key."""
    print(record["op"], record["id"], flush=True)


def post(action, body):
    """None if the gateway is away, or has given the batch to another worker."""
    request = urllib.request.Request(f"{GROUP}/{action}", json.dumps(body).encode(), HEADERS)
    try:
        with urllib.request.urlopen(request, timeout=60) as reply:
            return json.loads(reply.read() or "{}")
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, urllib.error.HTTPError) and error.code < 500 and error.code not in (409, 429):
            raise SystemExit(error.read().decode())
        print(f"{action}: {error}", file=sys.stderr)
        time.sleep(1)


while True:
    pulled = post("pull", ASK)
    if not pulled or not pulled["batch"]:
        continue
    if pulled["items"][0].get("kind") == "gap":
        post("nack", {"batch": pulled["batch"], "error": "The workers stop at a gap."})
        raise SystemExit(f"Changes are missing: {pulled['items'][0]}")
    try:
        # Any other notice has no key, and is passed over here.
        for record, key in zip(pulled["items"], pulled["keys"]):
            handle(record, key)
    except Exception as error:
        post("nack", {"batch": pulled["batch"], "error": repr(error)[:1000], "giveUp": pulled["attempt"] >= 10})
    else:
        post("ack", {"batch": pulled["batch"]})
