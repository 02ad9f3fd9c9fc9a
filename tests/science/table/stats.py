COMPLEX = False
ROWS = """
st.gamma(s, scale=p).logpdf(P[:, :1])
st.dirichlet.logpdf(q / 2, p[:4])
"""
MORE_ROWS = """
st.norm.logpdf(v), st.norm.pdf(M, row, s), st.norm.cdf(t, scale=p), st.norm.logsf(x=z, loc=t), st.norm.logpdf([s, t], counts[0])
st.norm.ppf(q, u, s), st.gamma.isf(q, a=s + 2, scale=2), st.t.ppf(q, df=s + 2)
st.gamma.logpdf(v, s + 1, t, p), st.beta.logpdf(q, b=s, a=2), st.uniform.pdf(v, t, scale=s + 1), st.expon.logpdf(empty, s)
st.poisson.logpmf(counts, p), st.binom.pmf(k=counts, n=3, p=s), st.bernoulli.logpmf(b, p / 3), st.nbinom.cdf(counts, p, s, loc=1)
st.norm(v, s).logpdf(w), st.gamma(s, scale=p).sf(2), st.poisson(mu=p).logpmf(counts)
d = st.norm(v, s) if t < 0 else st.norm(w, 2.0); v[0] = t; d.cdf(w), d.kwds.get("scale"), d.args[1]
sum(d.logpdf(s) for d in [st.laplace(t), st.expon(scale=z)])
st.norm.logpdf(v, u)
st.multivariate_normal.logpdf(u, u2, D), st.multivariate_normal.pdf(M.T, cov=D)
st.multivariate_normal.logpdf(v, w, p), st.multivariate_normal.logpdf(U, u, s), st.multivariate_normal.logpdf(v, t, s), st.multivariate_normal.pdf(s)
st.multivariate_normal(u, D).logpdf(U), st.multivariate_normal.logpdf(row, r), st.multivariate_normal.logpdf(v, one, [[s]], allow_singular=True)
st.multivariate_normal.logpdf(u, u2, -D)
st.multivariate_normal.logpdf(u, u2, np.diag([1, 1, 1e-11]))
st.multivariate_normal.logpdf(v, v, D)
st.multivariate_normal.logpdf(M, t, s)
st.dirichlet(p[:4]).pdf(P / 9), st.dirichlet.logpdf([0.25, 0.75], [s, 2])
st.dirichlet.logpdf(q, p[:3])
"""
