// muParser computes in doubles and knows no error of arithmetic, so all its operators are replaced by checked ones.

#include "lib/tune/user/formula.hpp"

#include "splitplan/plan/error.hpp"

#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <regex>

namespace splitplan {

namespace {

double exact(double value) {
    if (!(std::abs(value) < Formula::limit)) {
        refuse("it reaches 2^53, where whole numbers are no longer exact");
    }
    return value;
}

template <class Operator>
double checked(double a, double b) {
    return exact(Operator{}(exact(a), exact(b)));
}

double rest_of(double a, double b) {
    if (b == 0) {
        refuse("it divides by zero");
    }
    return std::fmod(exact(a), exact(b));
}

double divide(double a, double b) {
    const bool has_rest = rest_of(a, b) != 0;
    const double quotient = exact(a / b);
    // A large quotient must not lose its fraction, and so pass for a whole number.
    const bool of_wholes = a == std::trunc(a) && b == std::trunc(b);
    return has_rest && of_wholes && quotient == std::trunc(quotient) ? exact(Formula::limit) : quotient;
}

double floor_divide(double a, double b) {
    const double rest = rest_of(a, b);
    return exact(std::round((a - rest) / b) - (rest != 0 && (a < 0) != (b < 0) ? 1 : 0));
}

double modulo(double a, double b) { return a - b * floor_divide(a, b); }
double ceil_divide(double a, double b) { return -floor_divide(-a, b); }
double least(const double* values, int count) { return *std::min_element(values, values + count); }
double greatest(const double* values, int count) { return *std::max_element(values, values + count); }
double round_up(double value) { return std::ceil(value); }
double round_down(double value) { return std::floor(value); }
double root(double value) {
    if (value < 0) {
        refuse("it takes the root of a negative number");
    }
    return std::sqrt(value);
}
double negate(double value) { return -value; }
double is_zero(double value) { return value == 0 ? 1 : 0; }

/// Restrictions often come from tuners that are written in Python.
std::string with_c_logic(const std::string& text) {
    static const std::regex conjunction(R"(\band\b)");
    static const std::regex disjunction(R"(\bor\b)");
    return std::regex_replace(std::regex_replace(text, conjunction, " &&"), disjunction, "||");
}

/// Python reads `a < b < c` as a range, and C as a truth value that is compared with `c`.
void refuse_chained_comparison(std::string_view text) {
    std::vector<bool> has_compared{false}; // For each open parenthesis.
    bool in_comparison = false;
    for (const char character : text) {
        const bool compares = character == '<' || character == '>' || character == '=';
        if (compares && !in_comparison && has_compared.back()) {
            refuse("comparisons do not chain; write a < b && b < c");
        }
        in_comparison = compares;
        if (character == '(') {
            has_compared.push_back(false);
        } else if (character == ')' && has_compared.size() > 1) {
            has_compared.pop_back();
        } else if (compares || std::string_view("&|?:,").find(character) != std::string_view::npos) {
            has_compared.back() = compares;
        }
    }
}

class ParsedFormula final : public Formula {
public:
    explicit ParsedFormula(const char* text) {
        const std::string in_c = with_c_logic(text);
        define_language();
        try {
            parser_.SetExpr(in_c);
            for (const auto& [name, address] : parser_.GetUsedVar()) {
                names_.push_back(name);
            }
        } catch (const mu::ParserError& error) {
            refuse("{}", error.GetMsg());
        }
        refuse_chained_comparison(in_c);
        values_.resize(names_.size());
        for (std::size_t at = 0; at < names_.size(); ++at) {
            parser_.DefineVar(names_[at], &values_[at]);
        }
    }

    [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }

    double evaluate(std::span<const double> values) override {
        std::ranges::copy(values, values_.begin());
        try {
            const double result = parser_.Eval();
            if (parser_.GetNumResults() != 1) {
                refuse("it has several values");
            }
            return exact(result);
        } catch (const mu::ParserError& error) {
            refuse("{}", error.GetMsg());
        }
    }

private:
    void define_language() {
        parser_.ClearFun();
        parser_.ClearConst();
        parser_.ClearInfixOprt();
        parser_.EnableBuiltInOprt(false);
        parser_.EnableOptimizer(false); // It would evaluate the side of `?:` that is not taken.
        parser_.DefineOprtChars("+-*/%<>=!&|");
        parser_.DefineOprt("||", checked<std::logical_or<>>, mu::prLOR);
        parser_.DefineOprt("&&", checked<std::logical_and<>>, mu::prLAND);
        parser_.DefineOprt("==", checked<std::equal_to<>>, mu::prCMP);
        parser_.DefineOprt("!=", checked<std::not_equal_to<>>, mu::prCMP);
        parser_.DefineOprt("<", checked<std::less<>>, mu::prCMP);
        parser_.DefineOprt("<=", checked<std::less_equal<>>, mu::prCMP);
        parser_.DefineOprt(">", checked<std::greater<>>, mu::prCMP);
        parser_.DefineOprt(">=", checked<std::greater_equal<>>, mu::prCMP);
        parser_.DefineOprt("+", checked<std::plus<>>, mu::prADD_SUB);
        parser_.DefineOprt("-", checked<std::minus<>>, mu::prADD_SUB);
        parser_.DefineOprt("*", checked<std::multiplies<>>, mu::prMUL_DIV);
        parser_.DefineOprt("/", divide, mu::prMUL_DIV);
        parser_.DefineOprt("//", floor_divide, mu::prMUL_DIV);
        parser_.DefineOprt("%", modulo, mu::prMUL_DIV);
        parser_.DefineInfixOprt("-", negate, mu::prPOW);
        parser_.DefineInfixOprt("!", is_zero, mu::prPOW);
        parser_.DefineFun("ceil_div", ceil_divide);
        parser_.DefineFun("ceil", round_up);
        parser_.DefineFun("floor", round_down);
        parser_.DefineFun("sqrt", root);
        parser_.DefineFun("min", least);
        parser_.DefineFun("max", greatest);
    }

    mu::Parser parser_;
    std::vector<std::string> names_;
    std::vector<double> values_;
};

} // namespace

} // namespace splitplan

splitplan::Formula* splitplan_formula(const char* text) { return new splitplan::ParsedFormula(text); }
