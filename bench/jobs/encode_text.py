"""BERT, which turns batches of tokens into embeddings and brings them back."""

from importlib import import_module

from models import for_inference, torch
from pace import options, repeat

chosen = options(batch=16, tokens=128)
transformers = import_module("transformers")
with torch.device("cuda"):
    model = for_inference(transformers.BertModel(transformers.BertConfig()))
text = torch.randint(30_000, (chosen.batch, chosen.tokens))
repeat(lambda: model(text.cuda()).pooler_output.cpu(), chosen)
