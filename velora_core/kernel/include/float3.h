// Single-precision vectors and symmetric matrices, with a vector in one 128-bit register. The fourth
// lane stays zero. Every processor rounds them alike.
#pragma once
#include "algebra.h"

namespace velora {

struct Float3 {
    typedef float Lanes __attribute__((vector_size(16)));
    Lanes lanes;
    Float3 operator+(const Float3& o) const { return {lanes + o.lanes}; }
    Float3 operator-(const Float3& o) const { return {lanes - o.lanes}; }
    Float3 operator*(float s) const { return {lanes * s}; }
    void operator+=(const Float3& o) { lanes += o.lanes; }
    void operator-=(const Float3& o) { lanes -= o.lanes; }
    Float3 mul_elements(const Float3& o) const { return {lanes * o.lanes}; }
    Float3 yzx() const { return {__builtin_shufflevector(lanes, lanes, 1, 2, 0, 3)}; }
    Float3 zxy() const { return {__builtin_shufflevector(lanes, lanes, 2, 0, 1, 3)}; }
    Float3 cross(const Float3& o) const { return (mul_elements(o.yzx()) - yzx().mul_elements(o)).yzx(); }
    double sum() const { return double(lanes[0]) + lanes[1] + lanes[2]; }
    Vec3 unpack() const { return {lanes[0], lanes[1], lanes[2]}; }
};
inline Float3 float3(const Vec3& v) { return {Float3::Lanes{float(v.x), float(v.y), float(v.z), 0}}; }

// As Vec6.
struct Float6 {
    Float3 linear, angular;
    Float6 operator+(const Float6& o) const { return {linear + o.linear, angular + o.angular}; }
    Float6 operator-(const Float6& o) const { return {linear - o.linear, angular - o.angular}; }
    Float6 operator*(float s) const { return {linear * s, angular * s}; }
    void operator+=(const Float6& o) { *this = *this + o; }
    void operator-=(const Float6& o) { *this = *this - o; }
    // Their `sum` is the dot product. Adding these up first saves a sum across lanes for each term.
    Float3 products(const Float6& o) const {
        return linear.mul_elements(o.linear) + angular.mul_elements(o.angular);
    }
};
inline Float6 float6(const Float3& linear, const Float3& angular) { return {linear, angular}; }
inline Float6 zero_float6() { return {float3(splat3(0)), float3(splat3(0))}; }

// As Sym3. `others` holds xy, yz and zx.
struct FloatSym3 {
    Float3 diagonal, others;
    Float3 apply(const Float3& v) const {
        return diagonal.mul_elements(v) + others.mul_elements(v.yzx()) + others.mul_elements(v).zxy();
    }
    Sym3 unpack() const {
        const Vec3 d = diagonal.unpack(), o = others.unpack();
        return {d.x, d.y, d.z, o.x, o.z, o.y};
    }
};
inline FloatSym3 float_sym3(const Sym3& s) { return {float3({s.xx, s.yy, s.zz}), float3({s.xy, s.yz, s.xz})}; }

}  // namespace velora
