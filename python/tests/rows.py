STORY = "Mara slaps Theo. Theo fires Mara."

GRAPH = {
    "nodes": [
        {"id": "m", "type": "Character", "name": "Mara"},
        {"id": "t", "type": "Character", "name": "Theo"},
        {"id": "1", "type": "Event", "name": "slaps", "semantic_context": "Mara slaps Theo."},
        {"id": "2", "type": "Event", "name": "fires", "semantic_context": "Theo fires Mara."},
    ],
    "edges": [
        dict(zip(("source", "relation", "target"), edge.split()))
        for edge in ("m AGENT_OF 1", "1 TARGET_OF t", "t AGENT_OF 2", "2 TARGET_OF m", "1 NEXT_EVENT 2")
    ],
}


def rollout(caption=STORY, answer="B"):
    return f"<caption>\n{caption}\n</caption>\n<think>\nIt follows.\n</think>\n<answer>\n{answer}\n</answer>"


# The scripted extractor fails on the last.
GROUP = [rollout(), rollout("Mara slaps Theo."), rollout("Zed waits.")]
