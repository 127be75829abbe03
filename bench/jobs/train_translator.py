"""An encoder and a decoder learn to translate. Each step uploads a batch of padded sentences, and reads the loss."""

from typing import Any

from pace import options, repeat, seeded_torch

torch = seeded_torch()
chosen = options(batch=96, length=48, layers=3)
PAIRS, WORDS, WIDTH, PAD = 20_000, 8000, 512, 0
corpus = torch.randint(1, WORDS, (PAIRS, 2, chosen.length))
corpus.masked_fill_(torch.arange(chosen.length) > torch.randint(chosen.length // 2, chosen.length, (PAIRS, 2, 1)), PAD)
with torch.device("cuda"):
    words, places = torch.nn.Embedding(WORDS, WIDTH, padding_idx=PAD), torch.nn.Embedding(chosen.length, WIDTH)
    transformer = torch.nn.Transformer(WIDTH, 8, chosen.layers, chosen.layers, batch_first=True)
    head = torch.nn.Linear(WIDTH, WORDS)
    future = torch.ones(chosen.length - 1, chosen.length - 1, dtype=torch.bool).triu(1)
model = torch.nn.ModuleList([words, places, transformer, head])
optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, betas=(0.9, 0.98), fused=True)
criterion = torch.nn.CrossEntropyLoss(ignore_index=PAD, label_smoothing=0.1)


def embed(tokens: Any) -> Any:
    return words(tokens) + places.weight[: tokens.shape[1]]


def step() -> Any:
    source, target = corpus[torch.randint(PAIRS, (chosen.batch,))].cuda().unbind(1)
    padding = source == PAD
    with torch.autocast("cuda", torch.bfloat16):
        memory = transformer.encoder(embed(source), src_key_padding_mask=padding)
        decoded = transformer.decoder(
            embed(target[:, :-1]), memory, tgt_mask=future, memory_key_padding_mask=padding, tgt_is_causal=True
        )
        loss = criterion(head(decoded).flatten(0, 1), target[:, 1:].flatten())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


repeat(step, chosen)
