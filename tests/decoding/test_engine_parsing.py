"""Pasted settings in each syntax give the same strategy as a plain mapping, or are reported."""

import json
import shlex

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground import MinP, Strategy, Temperature, TopK, TopP, from_engine
from playground.decoding import engines
from playground.decoding.orders import ENGINES

pytestmark = pytest.mark.filterwarnings("error")

SHELL_TEXTS = [
    "llama-cli -m C#.gguf --temp 0.6 --top-p 0.8 --top-k 20",
    "./llama-cli -m a.gguf -ngl 99 -p 'Say --temp 2' \\\n --temp 0.6 \\\r\n --top-p .8 --top-k 20",
    "llama-server --temp 0.6 \\ --top-p 0.8 \\ --top-k 20 --jinja --ctx-size 8192 -fa on",
    "llama-server --temp \\  \n  0.6 --top-p=0.8 --top_k 20 # it's not --temp 2",
    '.\\llama-cli.exe -m "C:\\models\\" `\r\n  --temp 0.6 `\r\n  --top-p 0.8 `\r\n  --top-k 20',
    "REM --temp 2\r\nllama-cli -m C:\\temp\\ --temp ^\r\n 0.6 ^\r\n --top-p 0.8 --top-k 20",
    "$ make -j 8 && ls -l\n$ apt install curl\n$ llama-cli --temp 0.6 --top-p 0.8 --top-k 20",
    "–temp 0.6\xa0—top-p 0.8 ‑‑top‑k\u200b 20",
    'llama-cli -p “It’s --temp 2” -m "a b.gguf" --temp 0,6 --top-p 0,8 --top-k 20',
    "```bash --temp 0.6&&echo\nllama-cli -m l'été.gguf --top-p=0.8,--top-k=20 -p 'hi'\n```",
    'CMD ["llama-server", "--temp", "0.6", "--top-p", "0.8", "--top-k", "20"]',
    "--temp = 0.6, --top-p: 0.8; --top-k 20.",
    "```bash\nllama-cli --temp 0.6 --top-p 0.8 --top-k 20 | tee log\n```",
    "It's best with `--temp 0.6`, and the model's own `top_p=0.8` (--top-k 20).",
    "LLAMA_ARG_TEMPERATURE=0.6 LLAMA_ARG_TOP_P=0.8 llama-server --top-k 20",
    "export LLAMA_ARG_TEMPERATURE=0.6\nexport LLAMA_ARG_TOP_P='0.8'\nset LLAMA_ARG_TOP_K=20",
    '$env:LLAMA_ARG_TEMPERATURE = "0.6"; $env:LLAMA_ARG_TOP_P = 0.8; $env:LLAMA_ARG_TOP_K = 20',
    "docker run -e LLAMA_ARG_TOP_K=20 -p 8080:8080 image --temp 0.6 --top-p 0.8",
    'T=0.6\nK=20\nllama-cli --temp "$T" --top-p ${P:-0.8} --top-k ${K}',
    'export ARGS="--temp 0.6 --top-p 0.8"\nsh -c "llama-cli $ARGS --top-k 20"',
    """curl localhost:8080/completion -H "Content-Type: application/json" -d '{
      "prompt": "it'\\''s top_k: 3", "temperature": 0.6, "top_p": 0.8, "top_k": 20}'""",
    r'curl -d "{\"temperature\": 0.6, \"top_p\": 0.8, \"top_k\": 20}" http://localhost:8000/v1',
    r'curl --data-raw ^"^{^\^"temperature^\^":0.6,^\^"top_p^\^":0.8,^\^"top_k^\^":20^}^"',
    "curl -d ‘{“temperature”: 0.6, “top_p”: 0.8, “top_k”: 20}’",
    """curl -d'{"temperature":0.6,"top_p":0.8,"top_k":20}'""",
    'curl -d @- <<EOF\n{\n "temperature": 0.6,\n "top_p": 0.8,\n "top_k": 20\n}\nEOF',
    "irm $url -Body (@{ temperature = 0.6; top_p = 0.8; top_k = 20 } | ConvertTo-Json)",
    """vllm serve m --override-generation-config='{"temperature":0.6,"top_p":0.8,"top_k":20}'""",
    "vllm serve m --override-generation-config.temperature 0.6 --top-p 0.8 --top-k 20",
]
DOCUMENT_TEXTS = [
    '{"options": {"temperature": "0.6", "topP": 0.8, "top-k": 20.0, "min_p": null}}',
    '{\n  // "temperature": 2\n  "temperature": 0.6, /* or 1 */ "top_p": 0.8,\n  "top_k": 20,\n}',
    '"temperature": 0.6,\n"top_p": 0.8,\n"top_k": 20,',
    '{"temperature": 0,6, "top_p": 0,8, "top_k": 20}',
    '{"prompt": "top_k: 3", "temperature": 0.6, "top_p": 0.8, "top_k": 20',
    '{“temperature": 0.6, "top_p”： ０.８， “top_k”: 20}',
    """{"tools": [{"parameters": {"properties": {"temperature": {"type": "number"}}}}],
      "messages": [{"role": "user", "content": "--temp 2"}], "response_format": {"type": "text"},
      "temperature": 0.6, "top_p": 0.8, "top_k": 20}""",
    "const body = JSON.stringify({temperature: 0.6, topP: 0.8, topK: 20, stream: false});",
    "---\nsampling:\n  temperature: 0.6  # or 0.7\n  top-p: 8e-1\n  top_k: 20\n  min_p: ~\n",
    "prompt: |\n  temperature: 2\ndefaults: &a {temperature: 0.6, top_p: 0.8}\nb: *a\ntop_k: 20",
    "models:\n  a:\n    cmd: |\n      llama-server --temp 0.6\n      --top-p 0.8 --top-k 20",
    'llm:\n  command: ["--temp", 0.6, --top-p, "0.8"]\n  environment:\n    - LLAMA_ARG_TOP_K=20',
    "- name: TEMPERATURE\n  value: '0.6'\n- {name: TOP_P, value: 0.8}\n- {name: TOP_K, value: 20}",
    '[a]\nprompt = """\ntop_k = 3\n"""\nsampling = {temperature = 0.6, top-p = 0.8}\ntop-k = 20',
    "version = 1\n[org/model:Q4]\n; temp = 2\ntemp = 0.6\ntop-p = 0.8 ; nucleus\n[*]\ntop-k = 20",
    "temp = 0,6\ntop_p = 0,8\ntop_k = 20",
    "FROM model\nPARAMETER temperature 0.6\nPARAMETER top_p 0.8\nPARAMETER top_k 20",
]
PYTHON_TEXTS = [
    "temperature=0.6, top_p=0.8, top_k=20",
    "temperature=0.6,\n    top_p=0.8,\n    top_k=20,\n)",
    "temperature, top_p, top_k = 0.6, 0.8, 20",
    "model = qwen, temperature = 0.6\ntop_p = 0.8\ntop_k = 20",
    "parser.add_argument('--top-k', type=int, default=20)\nconfig.set('top_p', 0.8)\n"
    "f(top_k=args.top_k).temperature(0.6).logits.topk(5)",
    "SamplingParams(temperature=0,6, top_p=0,8, top_k=20)",
    'llm.generate("What does top_k=5 do?", SamplingParams(temperature=.6, top_p=.8, top_k=20))',
    ">>> p = SamplingParams(temperature=0.6,\n...     top_p=0.8)\n>>> p.top_k = 20",
    "!pip install vllm==0.9\nT = 0.6\nargs = dict(temperature=T, top_p=0.8)\nf(**args, top_k=20)",
    "def ask(text, temperature=0.6, *, p=0.8):\n  return f(temperature=temperature, top_p=p)[0]"
    "\nbody['top_k'] = 20",
    "text = client.create(model='a', temperature=0.6, top_p=0.8, extra_body={'top_k': 20}).text",
    "class Config:\n    temperature: float = 0.6\n    top_p: float = 0.8\n    top_k: int = 20",
    "k = 20\nsubprocess.run(['llama-cli', '--temp', '0.6', '--top-p', '0.8', '--top-k', f'{k}'])",
    """requests.post(url, data='{"temperature": 0.6, "top_p": 0.8, "top_k": 20}')""",
    "INFO 12:00:01 prompt: 'top_k=3', params: SamplingParams(temperature=0.6, top_p=0.8, top_k=20)",
]
PROSE_TEXTS = [
    "We suggest `Temperature=0.6`, `TopP=0.8`, and `TopK=20`. Don't use greedy decoding.",
    "Recommended: temperature=0.6 top-p=0.8 top-k=20",
    "Note: set the temperature to 0.6, with a top-p of 0.8 and top k at 20.",
    "- **Temperature**: 0.6 (recommended)\n- **Top P:** 0.8\n- Top\\_K - 20",
    "temperature: 0.6, top_p: 0.8, top_k: 20",
    "temperature:0.6\ntop_p:0.8\ntop_k:20",
    "model=qwen prompt=hi temperature=0.6 top_p=0.8 top_k=20",
    "temperature=0.6, 200 samples, top_p=0.8, top_k=20",
    "[INFO] temperature=0.6\n[top_p=0.8, top_k=20]",
    'We used these: "temperature": 0.6, "top_p": 0.8, "top_k": 20',
    "temperature: 0.6 & seed=1\ntop_p=0.8\ntop_k=20",
    "temp 0.6 / top-p 0.8 / top-k 20",
    "| Setting | Value |\n|---|---|\n| `temperature` | 0.6 |\n| top_p | 0.8 |\n| top_k | 20 |",
    "| Mode | Temperature | Top-p | Top-k |\n|:--|--|--|--|\n| Chat | 0.6 | 0.8 | 20 |",
    "Temperature\tTop-p\tTop-k\n0,6\t0,8\t20",
    "Temperature\n0.6\nTop P Sampling\n0.8\nTop K Sampling\n20",
    "Temperature 0.6 → Top-p 0.8 → Top-k 20",
    "온도는 0.6으로, top_p를 0.8로, top_k 값은 20으로 설정하세요.",
    '## Usage\nUse temperature=0.6.\n\n```json\n{"top_p": 0.8}\n```\nThen add `--top-k 20`.',
]


def get_messages(engine, text):
    translation = engines.read(engine, text)
    return " ".join(map(str, translation.problems + translation.notes))


@pytest.mark.parametrize("text", SHELL_TEXTS + DOCUMENT_TEXTS + PYTHON_TEXTS + PROSE_TEXTS)
def test_every_syntax_gives_the_same_strategy_without_warnings(text):
    assert from_engine("vLLM", text) == Strategy(Temperature(0.6), TopK(20, True), TopP(0.8))
    expected = Strategy(TopK(20), TopP(0.8), MinP(0.05), Temperature(0.6))
    assert from_engine("llama.cpp", text) == expected


def test_reference_settings_equal_their_plain_form(outside):
    for case in outside.read_cases("engine_settings.json"):
        engine = case["engine"]
        assert from_engine(engine, case["text"]) == from_engine(engine, case["same_as"])


@given(
    st.fixed_dictionaries(
        {"temperature": st.floats(0.01, 2)},
        optional={
            "top_p": st.floats(1e-9, 1),
            "min_p": st.floats(0, 1),
            "top_k": st.integers(0, 99),
        },
    ),
    st.sampled_from([str, str.upper, str.title, lambda name: name.replace("_", "-")]),
    st.sampled_from(["{} = {}", "{}={}", "{}: {}", "--{} {}", "`{}={}`", "{} of {}"]),
    st.sampled_from(["\n", "\r\n", " ", ", ", "; ", " and "]),
)
def test_serialized_settings_equal_the_mapping(values, respell, template, separator):
    respelled = {respell(name): value for name, value in values.items()}
    texts = [
        separator.join(template.format(*item) for item in respelled.items()),
        shlex.join(["curl", "--data", json.dumps(respelled)]),
        yaml.safe_dump(respelled),
        repr(respelled),
    ]
    for text in texts:
        assert from_engine("vLLM", text) == from_engine("vLLM", values)


@pytest.mark.parametrize(
    "text",
    [
        '{"samplers": "tk"}',
        '{"samplers": ["Temperature", "topk"]}',
        "--samplers temperature;top_k",
        "--samplers “temp; top-k”",
        "--sampler-seq tk",
        "samplers = temperature;top_k",
        "samplers:\n  - temperature\n  - top_k",
        "Use samplers: temperature, top_k, temp=0.8",
        "sampler chain: logits -> ?logit-bias -> temp-ext -> top-k -> dist",
    ],
)
def test_sampler_order_spellings(text):
    assert from_engine("llama.cpp", text) == Strategy(Temperature(0.8), TopK(40))


@pytest.mark.parametrize(
    ("settings", "expected_stages"),
    [
        ("model.generate(**inputs, do_sample=True, top_k=None)", []),
        ("do_sample=True and top_k=None.", []),
        ({"do_sample": True, "top_k": None}, []),
        ("GenerationConfig(do_sample=True, top_k=None)", [TopK(50, True)]),
        ({"do_sample": True, "top_k": None, "transformers_version": "5"}, [TopK(50, True)]),
        ('{"do_sample": true, "top_k": null, "transformers_version": "5"}', [TopK(50, True)]),
        ("DO_SAMPLE=1 TOP_K=0", []),
        ("pipeline('text-generation')('Hi')", [Temperature(0.7), TopK(50, True)]),
        ("pipe('Hi', temperature=None, top_k=None, top_p=0.5)", [TopP(0.5)]),
        ("pipe('Hi', do_sample=False)", [pg.Greedy()]),
        ("# pipe = pipeline()\nmodel.generate(max_new_tokens=5)", [pg.Greedy()]),
    ],
)
def test_transformers_defaults_depend_on_the_call(settings, expected_stages):
    assert from_engine("transformers", settings) == Strategy(*expected_stages)


@pytest.mark.parametrize(
    ("engine", "text", "expected_message"),
    [
        ("vLLM", "top_p=0.9, temprature=0.7", "Not read, since vLLM has no such sampling setting"),
        ("vLLM", "top_p: 0.9\ntypical-p: 0.5", "typical-p"),
        ("vLLM", "Use top_p=0.9 and smoothing_factor=0.3.", "smoothing_factor"),
        ("vLLM", "Use top_p 0.9 and top_a 0.3.", "top_a"),
        ("vLLM", "top_p: 0.9\nsampler_order: [6, 0, 1]", "sampler_order"),
        ("vLLM", "SamplingParams(top_p=0.9, **sampling_kwargs)", "**sampling_kwargs"),
        ("vLLM", '{"response_format": {"type": "json_object"}}', "response_format changes"),
        ("vLLM", "Use top_p=0.9 and a temperature of 0.5-0.7.", "“temperature of 0.5-0.7"),
        ("vLLM", "top_p: 0.9\ntemperature: 0.6 or 0.7", "“temperature: 0.6 or 0.7”"),
        ("vLLM", "Use top_p=0.9 with 0.6 temperature", "“temperature”"),
        ("vLLM", "top_p=0.9 and temp 0.5~0.7", "“temp 0.5~0.7”"),
        ("vLLM", "top_p=0.9, and disable top-k", "“top-k”"),
        ("vLLM", '{"top_p": 0.9, "tip": "try a temperature near 1"}', "“temperature near 1”"),
        ("vLLM", '{"top_p": 0.9, "top_p": 0.5}', "The last value, 0.5, is used, and not 0.9"),
        ("llama.cpp", "--temp 1 --temperature 0.5", "The last value, 0.5, is used, and not 1"),
        ("llama.cpp", "[a]\ntemp = 1\n[b]\ntemp = 0.5", "set more than once"),
        ("llama.cpp", "llama-cli --tfs 0.9 --top-p0.5", "--tfs, --top-p0.5"),
        ("llama.cpp", "--mirostat 2 --dynatemp-range 0.5", "ignores --dynatemp-range"),
        ("llama.cpp", "llama-cli -j '{}'", "json_schema changes"),
        ("llama.cpp", "grammar-file = a.gbnf\ntop-p = 0.5", "grammar_file changes"),
        ("transformers", '{"do_sample": true, "top_k": null}', "default of 50"),
        ("transformers", "generate(logits_processor=Processors())", "logits_processor changes"),
    ],
)
def test_unused_settings_are_reported(engine, text, expected_message):
    assert expected_message in get_messages(engine, text)


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("SamplingParams(temperature=args.temperature)", "'args.temperature'"),
        ("--temp $T", r"'\$T'"),
        ("top_k = 1,024", "'1,024'"),
        ("A temperature between 0.5 and 0.7", "no single value"),
        ("Note: nothing here", "No setting of vLLM"),
        ("# temperature=0.6", "No setting of vLLM"),
        ("curl -d @body.json", "No setting of vLLM"),
    ],
)
def test_text_without_a_usable_value_is_an_error(text, expected_message):
    with pytest.raises(pg.PlaygroundError, match=expected_message):
        from_engine("vLLM", text)


def test_yaml_aliases_are_not_expanded():
    lines = [f"a{level + 1}: &a{level + 1} [*a{level}, *a{level}]" for level in range(99)]
    text = "\n".join(["a0: &a0 {top_p: 0.5}", *lines])
    assert from_engine("vLLM", text) == Strategy(TopP(0.5))


FRAGMENTS = [*"-=: \n\t\"'`[]{}(),.;|&*$01\\#", "top_k", "--temp", "samplers", "None", "do_sample"]


@given(st.sampled_from(list(ENGINES)), st.lists(st.sampled_from(FRAGMENTS), max_size=20))
def test_any_text_gives_a_strategy_or_a_playground_error(engine, fragments):
    try:
        assert isinstance(engines.read(engine, "".join(fragments)).strategy, Strategy)
    except pg.PlaygroundError as error:
        assert error.in_language("ko")  # noqa: PT017


@pytest.mark.parametrize(
    ("text", "expected_engines"),
    [
        ("--temp 0.6", ["llama.cpp"]),
        ("top-p = 0.8\nrepeat-penalty = 1.1", ["llama.cpp"]),
        ('{"dry_multiplier": 0.8}', ["llama.cpp"]),
        ("LLAMA_ARG_TOP_K=20", ["llama.cpp"]),
        ("vllm serve meta-llama/a.gguf", ["vLLM"]),
        ("from transformers import AutoTokenizer\nllm.generate(x, SamplingParams())", ["vLLM"]),
        ("create(temperature=0.6, extra_body={'top_k': 20})", ["vLLM"]),
        ('{"do_sample": true, "top_p": 0.8}', ["transformers"]),
        ("pipe('Hi', temperature=0.6)", ["transformers"]),
        ("presence_penalty=1", ["llama.cpp", "vLLM"]),
        ("temperature=0.6", ["llama.cpp", "vLLM", "transformers"]),
    ],
)
def test_engine_detection(text, expected_engines):
    assert list(engines.detect_engines(text)) == expected_engines
