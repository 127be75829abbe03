"""Low-rank adapters teach a small, frozen Llama to answer prompts. The thread pads and masks each batch."""

import itertools
import random
from importlib import import_module
from typing import Any

from pace import options, repeat, seeded_torch

torch, transformers = seeded_torch(), import_module("transformers")
chosen = options(batch=8, tokens=384, layers=6, rank=16)
DIALOGUES, WORDS, PAD, IGNORED, SCALE = 512, 32_000, 0, -100, 2
config = transformers.LlamaConfig(
    vocab_size=WORDS, hidden_size=1024, intermediate_size=2816, num_hidden_layers=chosen.layers, num_attention_heads=16
)
with torch.device("cuda"):
    model = transformers.LlamaForCausalLM(config).bfloat16().requires_grad_(False)
random.seed(1)


def made_up_text() -> list[int]:
    return random.choices(range(1, WORDS), k=random.randint(chosen.tokens // 4, chosen.tokens // 2))


def adapt(linear: Any) -> Any:
    """Returns an adapter whose output, zero at first, is added to the layer's."""
    down = torch.nn.Linear(linear.in_features, chosen.rank, bias=False)
    up = torch.nn.Linear(chosen.rank, linear.out_features, bias=False)
    torch.nn.init.zeros_(up.weight)
    adapter = torch.nn.Sequential(torch.nn.Dropout(0.05), down, up).cuda()
    linear.register_forward_hook(lambda layer, inputs, output: output + SCALE * adapter(inputs[0]))
    return adapter


dialogues = itertools.cycle([(made_up_text(), made_up_text()) for _ in range(DIALOGUES)])
targets = [layer for name, layer in model.named_modules() if name.endswith(("q_proj", "v_proj"))]
adapters = torch.nn.ModuleList(map(adapt, targets))
optimiser = torch.optim.AdamW(adapters.parameters(), lr=2e-4)
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, start_factor=0.01, total_iters=100)


def next_batch() -> tuple[Any, Any]:
    tokens, labels = [], []
    for prompt, answer in itertools.islice(dialogues, chosen.batch):
        spare = chosen.tokens - len(prompt) - len(answer)
        tokens.append(prompt + answer + [PAD] * spare)
        labels.append([IGNORED] * len(prompt) + answer + [IGNORED] * spare)
    return torch.tensor(tokens).cuda(), torch.tensor(labels).cuda()


def step() -> Any:
    tokens, labels = next_batch()
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(input_ids=tokens, attention_mask=(tokens != PAD).long(), labels=labels, use_cache=False).loss
    optimiser.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(adapters.parameters(), 1)
    optimiser.step()
    schedule.step()
    return loss.item()


repeat(step, chosen)
