"""The peer server: FastAPI around transformers' pipeline. python pipeline_server.py MODEL"""

import socket
import sys

import uvicorn
from fastapi import FastAPI

from valent.bench.peers import pipeline
from valent.server.schemas import ScoreRequest

app = FastAPI()
classify = pipeline(sys.argv[1])


@app.post("/v1/score")
def score(body: ScoreRequest):
    return {"results": classify(body.texts)}


with socket.create_server(("127.0.0.1", 0)) as listener:
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning")).run([listener])
