from assistant.audio.buffer_size import AdaptiveBufferSize


def simulate_dropouts(*timestamps):
    buffer_size = AdaptiveBufferSize()
    for timestamp in timestamps:
        buffer_size.record_dropout(timestamp)
        buffer_size.update_multiplier(timestamp, idle=False)
    return buffer_size


def test_rare_dropouts_keep_minimum_buffer_size():
    assert simulate_dropouts(0, 20, 40, 60).multiplier == 1


def test_frequent_dropouts_increase_buffer_size_up_to_limit():
    assert simulate_dropouts(0, 1, 2).multiplier == 2
    assert simulate_dropouts(*range(100)).multiplier == 6


def test_buffer_shrinks_only_when_stable_and_idle():
    buffer_size = simulate_dropouts(0, 1, 2)
    assert not buffer_size.update_multiplier(100, idle=True)
    assert not buffer_size.update_multiplier(1000, idle=False)
    assert (buffer_size.update_multiplier(1000, idle=True), buffer_size.multiplier) == (True, 1)
