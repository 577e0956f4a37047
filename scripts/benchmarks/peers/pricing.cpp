// Epsilon-greedy Q-learners in a repeated pricing game, with every size fixed at compile time:
// FIRMS, PRICES and MEMORY are macros. Each state's best price and value are kept, so that a row is
// searched only when its best value falls. With the macro BOLTZMANN at 1, they explore by a temperature instead.
#include <cmath>
#include <cstdint>

constexpr int power(int base, int exponent) { return exponent ? base * power(base, exponent - 1) : 1; }
constexpr int CELLS = power(PRICES, FIRMS), STATES = power(CELLS, MEMORY);

struct alignas(64) Row { double q[PRICES]; };

struct Generator {  // SplitMix-style counter, mixed by one wide multiplication
    uint64_t counter;
    uint64_t operator()() {
        counter += 0x9e3779b97f4a7c15;
        auto wide = static_cast<unsigned __int128>(counter) * (counter ^ 0xd1b54a32d192ed03);
        return static_cast<uint64_t>(wide >> 64) ^ static_cast<uint64_t>(wide);
    }
};

static Row rows[FIRMS][STATES];
static double best_value[FIRMS][STATES];
static int best_price[FIRMS][STATES];

static void search(int firm, int state) {
    const double* q = rows[firm][state].q;
    double value = q[0];
    int price = 0;
    for (int other = 1; other < PRICES; other++) {
        bool higher = q[other] > value;
        price = higher ? other : price;
        value = higher ? q[other] : value;
    }
    best_value[firm][state] = value;
    best_price[firm][state] = price;
}

// With -Ofast, the compiler takes the exps four or eight at a time.
static int boltzmann_price(int firm, int state, double coldness, uint64_t bits) {
    const double* q = rows[firm][state].q;
    constexpr int PADDED = sizeof(Row) / sizeof(double);
    alignas(64) double weights[PADDED] = {};
    for (int price = 0; price < PRICES; price++)
        weights[price] = std::fmax((q[price] - best_value[firm][state]) * coldness, -700);
#pragma omp simd
    for (int price = 0; price < PADDED; price++) weights[price] = std::exp(weights[price]);
    double total = 0, below = 0;
    for (int price = 0; price < PRICES; price++) total += weights[price];
    const double mark = (bits >> 11) * 0x1p-53 * total;
    int passed = 0;
    for (int price = 0; price < PRICES - 1; price++) passed += (below += weights[price]) < mark;
    return passed;
}

// `profits` is (firm, cell) and `first_q` (firm, price). It fills `rounds` with each run's length.
extern "C" void learn(const double* profits, const double* first_q, double alpha, double gamma, double decay_rate,
                      int64_t patience, int64_t most_rounds, int64_t runs, int64_t* rounds) {
    const double decay = std::exp(-decay_rate);
    for (int64_t run = 0; run < runs; run++) {
        for (int firm = 0; firm < FIRMS; firm++)
            for (int state = 0; state < STATES; state++) {
                for (int price = 0; price < PRICES; price++) rows[firm][state].q[price] = first_q[firm * PRICES + price];
                search(firm, state);
            }
        Generator random{0x2545f4914f6cdd1dULL * (run + 1)};
        int state = random() % STATES;
        double explores_below = 0x1p32;
        int64_t round = 0, changed_at = 0;
        for (; round < changed_at + patience && round < most_rounds; round++, explores_below *= decay) {
            int prices[FIRMS], cell = 0;
            for (int firm = 0; firm < FIRMS; firm++) {
                uint64_t bits = random();
                int at_random = (bits >> 32) * PRICES >> 32;
                bool explores = static_cast<uint32_t>(bits) < static_cast<uint64_t>(explores_below);
                prices[firm] = explores ? at_random : best_price[firm][state];
                if (BOLTZMANN)
                    prices[firm] = boltzmann_price(firm, state, 1 / std::fmax(explores_below * 0x1p-32, 1e-3), bits);
                cell = cell * PRICES + prices[firm];
            }
            int next = MEMORY == 1 ? cell : (static_cast<int64_t>(state) * CELLS + cell) % STATES;
            for (int firm = 0; firm < FIRMS; firm++) {
                int price = prices[firm], was_best = best_price[firm][state];
                double& q = rows[firm][state].q[price];
                q += alpha * (profits[firm * CELLS + cell] + gamma * best_value[firm][next] - q);
                if (q > best_value[firm][state]) {
                    best_value[firm][state] = q;
                    best_price[firm][state] = price;
                } else if (price == was_best && q < best_value[firm][state]) {
                    search(firm, state);
                }
                if (best_price[firm][state] != was_best) changed_at = round + 1;
            }
            state = next;
        }
        rounds[run] = round;
    }
}
