/* SPDX-License-Identifier: Apache-2.0 */
/** @file
 * One side's view of a control object, and the wait that every protocol shares.
 */
#ifndef UMSH_DEVICE_ENDPOINT_H
#define UMSH_DEVICE_ENDPOINT_H

#include "port.h"

/** A team's view of a control object, from umsh_attach(). Each member keeps its own copy. */
typedef struct umsh_endpoint {
    /** @cond */
    UMSH_SHARED uint64_t *shared;
    UMSH_SHARED uint64_t *own;
    umsh_descriptor descriptor;
    umsh_team team;
    umsh_side side;
    uint64_t state;   /* own[UMSH_OWN_STATE] where one team works at a time; a signal's last value */
    uint32_t settled; /* own[UMSH_OWN_SETTLED] */
    bool found_busy;  /* the shared claim had no room */
    bool found_closed;
    bool found_gone;
    uint32_t lead; /* how long to hold back: a waiter's first poll, or a sender's refill */
    /** @endcond */
} umsh_endpoint;

/** @cond */
/* The words of a side's own line. */
enum { UMSH_OWN_STATE = 0, UMSH_OWN_SETTLED = 1, UMSH_OWN_ASKING = 2 };

/* In a channel's note: its side has closed. A sender puts the final position in the low half. */
#define UMSH_NOTE_CLOSED ((uint64_t)1 << 32)

/* In the cancel word: the processes that kernels wait for have gone. */
#define UMSH_CANCEL_PEER_GONE ((uint64_t)1 << 63)

UMSH_INLINE UMSH_SHARED uint64_t *umsh_line(const umsh_endpoint *end, uint32_t line) {
    return end->shared + (size_t)line * (UMSH_LINE / 8);
}

UMSH_INLINE UMSH_SHARED uint64_t *umsh_line_of(const umsh_endpoint *end, uint32_t line, umsh_side side) {
    return umsh_line(end, line + (uint32_t)side);
}

UMSH_INLINE UMSH_SHARED uint64_t *umsh_our(const umsh_endpoint *end, uint32_t line) {
    return umsh_line_of(end, line, end->side);
}

UMSH_INLINE UMSH_SHARED uint64_t *umsh_their(const umsh_endpoint *end, uint32_t line) {
    return umsh_line_of(end, line, end->side == UMSH_CPU ? UMSH_GPU : UMSH_CPU);
}

UMSH_INLINE bool umsh_has(const umsh_endpoint *end, uint32_t flag) {
    return (end->descriptor.flags & flag) != 0;
}

/* Whether this side sets the signal, sends on the channel, or has the token first. */
UMSH_INLINE bool umsh_leads(const umsh_endpoint *end) {
    return umsh_has(end, UMSH_LAYOUT_GPU_LEADS) == (end->side == UMSH_GPU);
}

/* Takes up where this side's last endpoint left off. */
UMSH_INLINE void umsh_endpoint_resume(umsh_endpoint *end) {
    if (end->descriptor.kind == UMSH_LAYOUT_TOKEN || end->descriptor.kind == UMSH_LAYOUT_CHANNEL) {
        end->state = umsh_port_own_load(end->own + UMSH_OWN_STATE);
        end->settled = (uint32_t)umsh_port_own_load(end->own + UMSH_OWN_SETTLED);
    } else if (end->descriptor.kind == UMSH_LAYOUT_SIGNAL && (umsh_leads(end) || end->side == UMSH_CPU)) {
        end->state = umsh_port_load(umsh_our(end, UMSH_LINE_COUNT));
    }
}

UMSH_INLINE void umsh_endpoint_save(umsh_endpoint *end, uint64_t state) {
    end->state = state;
    if (end->team.rank == 0)
        umsh_port_own_store(end->own + UMSH_OWN_STATE, state);
}

/* Where a crowd's loads would queue up, one thread at a time may ask the other side; the rest go without. */
UMSH_INLINE bool umsh_begin_asking(const umsh_endpoint *end) {
#ifdef UMSH_PORT_QUEUES_LOADS
    return umsh_port_own_load(end->own + UMSH_OWN_ASKING) % 2 == 0 &&
           umsh_port_own_or(end->own + UMSH_OWN_ASKING, 1) % 2 == 0;
#else
    (void)end;
    return true;
#endif
}

/* Storing the answer makes this wait for it. */
UMSH_INLINE void umsh_end_asking(const umsh_endpoint *end, uint64_t answer) {
#ifdef UMSH_PORT_QUEUES_LOADS
    umsh_port_own_store(end->own + UMSH_OWN_ASKING, answer * 2);
#else
    (void)end, (void)answer;
#endif
}

/* Whether a receiver that has just found nothing can expect nothing more. */
UMSH_INLINE bool umsh_stream_ended(const umsh_endpoint *end) {
    if (end->descriptor.kind != UMSH_LAYOUT_CHANNEL || umsh_leads(end))
        return false;
    const uint64_t senders = umsh_port_load(umsh_their(end, UMSH_LINE_NOTE));
    const uint64_t ours = umsh_port_load(umsh_our(end, UMSH_LINE_NOTE));
    return senders != 0 ? senders == (UMSH_NOTE_CLOSED | end->state >> 32) : ours != 0;
}

UMSH_INLINE bool umsh_is_cancelled(const umsh_endpoint *end) {
    return umsh_port_load(umsh_line(end, UMSH_LINE_CANCEL)) % 2 != 0;
}

/* One thread's pause after a failed try. UMSH_OK means try again. */
UMSH_INLINE umsh_status umsh_pause(umsh_endpoint *end, umsh_timer *timer) {
    if (end->found_closed && umsh_stream_ended(end))
        return UMSH_CLOSED;
    const umsh_status status = umsh_port_pause(timer);
    if ((status == UMSH_OK && !umsh_port_due(timer)) || !umsh_begin_asking(end))
        return status;
    const uint64_t cancel = umsh_port_load(umsh_line(end, UMSH_LINE_CANCEL));
    umsh_end_asking(end, cancel);
    if (umsh_stream_ended(end)) {
        /* A message may have come between the try and the close, so it takes one more try to be sure. */
        umsh_port_acquire();
        end->found_closed = true;
        return UMSH_OK;
    }
    if (cancel % 2 != 0)
        return UMSH_CANCELLED;
    const bool found_before = end->found_gone;
    end->found_gone = end->side == UMSH_GPU && (cancel & UMSH_CANCEL_PEER_GONE) != 0;
    if (!end->found_gone)
        return status;
    umsh_port_acquire(); /* likewise */
    return found_before ? UMSH_PEER_GONE : UMSH_OK;
}

/* The first thread decides for its team, so that all leave together. Success is the cheapest vote. */
UMSH_INLINE umsh_status umsh_team_verdict(umsh_team team, umsh_status status) {
    return (umsh_status)~umsh_team_broadcast(team, ~(uint32_t)status);
}

UMSH_INLINE umsh_status umsh_team_pause(umsh_endpoint *end, umsh_timer *timer) {
    return umsh_team_verdict(end->team, end->team.rank == 0 ? umsh_pause(end, timer) : UMSH_OK);
}

/* Repeats `step` while it gives UMSH_TIMEOUT, until the deadline, a cancel or a close. */
#define UMSH_RETRY(status, end, timer, step)                                                                 \
    while (((status) = (step)) == UMSH_TIMEOUT && ((status) = umsh_team_pause(end, timer)) == UMSH_OK) {     \
    }

/* What all the team wrote becomes visible before what its first thread stores next. */
UMSH_INLINE void umsh_team_release(umsh_team team) {
    umsh_team_sync(team);
    if (team.rank == 0)
        umsh_release_writes();
}

/* Whichever member loaded the word, all then read fresh data. */
UMSH_INLINE void umsh_team_acquire(umsh_team team) {
    umsh_acquire_reads();
    umsh_team_sync(team);
}

/* Gives each of the first `count` members one of as many adjacent words, and may linger until they all lie in
 * [low, low + span). The others get `low`. umsh_team_polled() turns the result into the team's. */
UMSH_INLINE bool umsh_team_poll(umsh_endpoint *end, const UMSH_SHARED uint64_t *words, uint32_t count,
                                uint64_t low, uint64_t span, const umsh_timer *timer, uint64_t *loaded) {
    const bool polling = end->team.rank < count;
    *loaded = low;
#ifdef UMSH_PORT_LINGERS
    return umsh_port_linger(end->team, polling, words + end->team.rank, low, span, timer, &end->lead, loaded);
#else
    (void)timer;
    if (polling)
        *loaded = umsh_port_load(words + end->team.rank);
    return *loaded - low < span;
#endif
}

#ifndef UMSH_PORT_LINGERS
UMSH_INLINE bool umsh_team_polled(umsh_team team, bool arrived) {
    return umsh_team_min(team, arrived ? ~0U : 0) != 0;
}
#endif

/* Whether one word lies in [low, low + span). */
UMSH_INLINE bool umsh_team_finds(umsh_endpoint *end, const UMSH_SHARED uint64_t *word, uint64_t low,
                                 uint64_t span, const umsh_timer *timer) {
    uint64_t loaded = 0;
    return umsh_team_polled(end->team, umsh_team_poll(end, word, 1, low, span, timer, &loaded));
}

/* Whether the team's first thread says so. */
UMSH_INLINE bool umsh_team_agrees(umsh_team team, bool holds) {
    return umsh_team_broadcast(team, holds ? ~0U : 0) != 0;
}
/** @endcond */

#endif
