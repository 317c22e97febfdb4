"""Audio devices, echo cancellation, voice activity detection and playback."""
