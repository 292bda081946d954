"""What the pages stand on: models, videos, uploads, background work, and who may reach them."""
