"""SFT and GRPO for a video model that writes a caption, its reasoning and an answer."""
