"""Which requests are asked, in what order and by which process, and which stored replies are trusted."""
