/* Cars from across a border: asking a neighbour for one, and lending one. A loan is a move like any
 * other, so a car that is not used goes home as any car does that is in another city. */
#include "city/state.h"

enum {
    WAIT_MS = 500, /* For a neighbour's answer, before a ride makes do with our own cars. */
    ASK_AGAIN_MS = 2000,
    GAIN_M = 300,  /* How much nearer than our own a car must be to be worth a move. */
    CARS_MAX = 16, /* That are looked at for one wish. */
};

typedef struct {
    ff_id ride_id;
    ff_point pickup;
    int8_t product;
    double radius_m;
    uint64_t lenders; /* A bit for each that has yet to answer. */
    int64_t until_ms;
} wish;

static size_t find_cars(ff_city *city, ff_point from, double radius_m, int product, uint32_t needs,
                        ff_hit *hits) {
    ff_search search = ff_cars_around(city, from, product);
    search.radius_m = radius_m;
    return ff_find_cars(city, city->index, search, needs, hits, CARS_MAX);
}

static bool is_borrowed(const ff_city *city, const ff_driver *driver) {
    return city->now_ms < ff_papers_of(city, driver)->kept_until_ms &&
           !ff_territory_contains(city->realm->cities[city->place].territory,
                                  driver->track.pose.point);
}

/* Borrowing. */

/* A neighbour's cars may be a little way into our side. */
static uint64_t neighbours_within(const ff_city *city, ff_point point, double radius_m) {
    uint64_t near = 0, neighbours = city->realm->cities[city->place].neighbours;
    for (size_t i = 0; i < city->realm->count; i++) {
        if ((neighbours >> i & 1) != 0 &&
            ff_territory_is_within(city->realm->cities[i].territory, point,
                                   radius_m + FF_BORDER_MARGIN_M)) {
            near |= UINT64_C(1) << i;
        }
    }
    return near;
}

/* Our own cars have proved of no use to a ride that missed, however near they seem. Borrowed ones
 * still count, or a ride that no car can reach would draw in all of the neighbour's. */
static double radius_of_gain(ff_city *city, const ff_live_ride *ride) {
    double radius_m = (double)city->rules.match.radius_m;
    ff_hit hits[CARS_MAX];
    size_t count = find_cars(city, ride->ride.pickup, radius_m, ride->product, ride->needs, hits);
    for (size_t i = 0; i < count; i++) {
        const ff_driver *driver = ff_roster_at(&city->drivers, hits[i].driver);
        if (!ff_ride_bars(city, ride, driver) && (ride->misses == 0 || is_borrowed(city, driver))) {
            return hits[i].distance_m - GAIN_M;
        }
    }
    return radius_m;
}

static void send_loan(ff_city *city, int to, ff_loan loan) {
    ff_message message = ff_referral_to(city, to, FF_COMMAND_LEND);
    memcpy(loan.city, city->rules.name, sizeof loan.city);
    message.referral.command.loan = loan;
    ff_gate_bypass(&city->gate, &message, city->now_ms);
}

void ff_loans_ask(ff_city *city, ff_live_ride *ride, bool waits) {
    ff_point pickup = ride->ride.pickup;
    if (city->realm == NULL || !ff_city_is_loaded(city) || !ride->on_map ||
        ride->product == FF_NO_PRODUCT || city->now_ms < ride->loan.next_ms) {
        return;
    }
    if (neighbours_within(city, pickup, (double)city->rules.match.radius_m) == 0) {
        ride->loan.next_ms = FF_NEVER;
        return;
    }
    ff_loan loan = {.pickup = pickup,
                    .radius_m = radius_of_gain(city, ride),
                    .count = 1,
                    .needs = ride->ride.wishes.needs};
    uint64_t lenders = loan.radius_m > 0 ? neighbours_within(city, pickup, loan.radius_m) : 0;
    if (lenders == 0) {
        return;
    }
    memcpy(loan.product, ride->ride.product, sizeof loan.product);
    for (size_t i = 0; i < city->realm->count; i++) {
        if ((lenders >> i & 1) != 0) {
            send_loan(city, (int)i, loan);
        }
    }
    ride->loan.next_ms = city->now_ms + ASK_AGAIN_MS;
    ride->loan.awaited = waits;
    if (waits) {
        wish made = {ride->ride.id, pickup,  ride->product,
                     loan.radius_m, lenders, city->now_ms + WAIT_MS};
        g_queue_push_tail(&city->borders.loans, g_memdup2(&made, sizeof made));
    }
}

static void cease_waiting(ff_city *city, GList *link) {
    wish *ended = link->data;
    ff_live_ride *ride = g_hash_table_lookup(city->rides_by_id, ended->ride_id.text);
    if (ride != NULL) {
        ride->loan.awaited = false;
        ff_search_resume(city, ride);
    }
    g_free(ended);
    g_queue_delete_link(&city->borders.loans, link);
}

/* The car was lent for the pickup that it is nearest to, or will serve that one as well. */
void ff_loans_note_arrival(ff_city *city, const ff_driver *driver) {
    GList *nearest = NULL;
    double least_m = INFINITY;
    if (driver->state != FF_STATE_FREE) {
        return;
    }
    for (GList *link = city->borders.loans.head; link != NULL; link = link->next) {
        const wish *open = link->data;
        double distance_m = ff_distance_m(open->pickup, driver->track.pose.point);
        if (open->product == driver->product && distance_m <= open->radius_m &&
            distance_m < least_m) {
            nearest = link;
            least_m = distance_m;
        }
    }
    if (nearest != NULL) {
        cease_waiting(city, nearest);
    }
}

static void note_refusal(ff_city *city, int lender, ff_point pickup, int product) {
    for (GList *link = city->borders.loans.head; link != NULL; link = link->next) {
        wish *open = link->data;
        if ((open->lenders >> lender & 1) != 0 && open->product == product &&
            ff_point_equal(open->pickup, pickup)) {
            open->lenders &= ~(UINT64_C(1) << lender);
            if (open->lenders == 0) {
                cease_waiting(city, link);
            }
            return;
        }
    }
}

int64_t ff_loans_due_ms(const ff_city *city) {
    const GList *oldest = city->borders.loans.head;
    return oldest != NULL ? ((const wish *)oldest->data)->until_ms : FF_NEVER;
}

void ff_loans_expire(ff_city *city) {
    while (ff_loans_due_ms(city) <= city->now_ms) {
        cease_waiting(city, city->borders.loans.head);
    }
}

/* Lending. */

/* A rider of ours needs the car more if they are nearer to it, or in range and have found no other.
 * Each keeps one car back, and no more. */
static bool keep_for_own_rider(const ff_city *city, const ff_driver *driver, double distance_m,
                               GPtrArray *served) {
    for (const GList *link = city->matching.searching.head; link != NULL; link = link->next) {
        ff_live_ride *ride = link->data;
        double reach_m = ride->misses > 0 ? (double)city->rules.match.radius_m : distance_m;
        if (ride->claim == NULL && ride->product == driver->product &&
            ff_is_within(ride->ride.pickup, driver->track.pose.point, reach_m) &&
            ff_driver_suits(city, driver, ride->needs) && !ff_ride_bars(city, ride, driver) &&
            !g_ptr_array_find(served, ride, NULL)) {
            g_ptr_array_add(served, ride);
            return true;
        }
    }
    return false;
}

static uint32_t lend(ff_city *city, int borrower, const ff_loan *loan, int product) {
    ff_hit hits[CARS_MAX];
    size_t count = find_cars(city, loan->pickup, loan->radius_m, product,
                             ff_features_pack(city, &loan->needs), hits);
    GPtrArray *served = g_ptr_array_new();
    uint32_t lent = 0;
    for (size_t i = 0; i < count && lent < loan->count; i++) {
        ff_driver *driver = ff_roster_at(&city->drivers, hits[i].driver);
        /* A move would cost a driver their place in a queue. */
        if (ff_driver_can_move(driver) && !driver->ranked && !is_borrowed(city, driver) &&
            !keep_for_own_rider(city, driver, hits[i].distance_m, served)) {
            ff_driver_move(city, driver, borrower);
            lent++;
        }
    }
    g_ptr_array_unref(served);
    city->counts.lent += lent;
    return lent;
}

ff_status ff_handle_lend(ff_city *city, const ff_command *command,
                         G_GNUC_UNUSED const ff_recollection *recalled, ff_message *reply,
                         G_GNUC_UNUSED ff_error *error) {
    ff_loan loan = command->loan;
    int other = ff_realm_find(city->realm, loan.city);
    int product = ff_rules_find_product(&city->rules, loan.product);
    reply->kind = FF_MESSAGE_DONE;
    if (other == FF_NO_CITY || other == city->place) {
        return FF_OK;
    }
    bool can_lend = ff_city_is_loaded(city) && product != FF_NO_PRODUCT &&
                    ff_point_is_valid(loan.pickup) && loan.radius_m >= 0;
    if (loan.count == 0) {
        note_refusal(city, other, loan.pickup, product);
    } else if (!can_lend || lend(city, other, &loan, product) == 0) {
        loan.count = 0;
        send_loan(city, other, loan);
    }
    return FF_OK;
}
