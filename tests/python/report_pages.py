"""Reading a report without a browser."""

import base64
import html
import json
import re

import numpy as np

from cofacet._report import render

MARKUP = [
    "<script>document.title='ran'</script>",
    "</script><!--",
    "<b>%{x}</b>",
    '{{ 7 * 7 }} =1+1" onclick="ran()',
]


def data_of(page):
    return json.loads(re.search(rb'id="figures">(.*?)</script>', page)[1])


def code_of(page):
    return html.unescape(re.search(r"<pre><code>(.*?)</code>", page.decode(), re.DOTALL)[1])


def unpack(packed):
    return np.frombuffer(base64.b64decode(packed[2:]), "<" + packed[:2])


def rows_of(result, key):
    data = data_of(render(result))
    return unpack(data["rows"])[unpack(data["groups"][key]["places"])].tolist()
